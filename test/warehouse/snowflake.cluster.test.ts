import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { freePorts } from '../services/free-ports.ts';
import { startSnowflakeEmulator } from '../services/snowflake-emulator.ts';
import { warehouseConformance } from './conformance.ts';
import { mirroring, startWarehouseHub } from './hubs.ts';
import { placeOf } from './place.ts';

let emulator: Awaited<ReturnType<typeof startSnowflakeEmulator>>;
beforeAll(async () => {
  emulator = await startSnowflakeEmulator();
}, 600_000);
afterAll(() => emulator?.close());

const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });

async function emulatedPlace(signIn: object = { privateKey: privateKey.export({ type: 'pkcs8', format: 'pem' }) }) {
  const schema = `S${randomBytes(4).toString('hex').toUpperCase()}`;
  const account = { account: 'test', username: 'hub', database: 'DB', schema, accessUrl: emulator.url };
  return placeOf({ type: 'snowflake', ...account, ...signIn });
}

warehouseConformance(emulatedPlace);

test('signs in with an access token', async () => {
  expect(await (await emulatedPlace({ token: 'a-token' })).sql("SELECT 'in'")).toEqual([['in']]);
});

test('an outage delays only the mirror, shows in the status, and does not keep the hub from stopping', async () => {
  const place = await emulatedPlace();
  const hub = await startWarehouseHub(mirroring(place, { warehouse: { timeout: '5s' } }));
  emulator.server.pause();
  onTestFinished(() => emulator.server.resume());
  await hub.deals({ id: 'a', fields: { Name: 'during' } });
  expect((await hub.post('/v1/warehouse/mirror')).problem).toMatch(/Snowflake: no answer within 5s/);
  expect((await hub.warehouse()).problems).toEqual([expect.stringContaining('no answer')]);
  await hub.restart(mirroring(place));
  await hub.restart();
  emulator.server.resume();
  await hub.sync();
  expect(await place.sql('SELECT NAME FROM DEAL')).toEqual([['during']]);
  expect((await hub.warehouse()).problems).toEqual([]);
});

test('an account that cannot be reached is named at once', async () => {
  const [port] = await freePorts(1);
  const { settings } = await emulatedPlace();
  await expect(placeOf({ ...settings, accessUrl: `http://127.0.0.1:${port}` }).sql('SELECT 1')).rejects.toThrow(
    /^Snowflake: .*(network|reach|connect)/i,
  );
});
