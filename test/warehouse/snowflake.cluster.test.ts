import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { afterAll, beforeAll } from 'vitest';
import { startSnowflakeEmulator } from '../services/snowflake-emulator.ts';
import { warehouseConformance } from './conformance.ts';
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
