import { expect, test } from 'vitest';
import { runCli } from '../support/cli.ts';
import { orders } from '../support/configs.ts';
import { eventually } from '../support/eventually.ts';
import { startListener } from '../support/recording-listener.ts';
import { startTestHub } from '../support/test-hub.ts';
import { duckDbPlace } from '../warehouse/place.ts';

const EXCLUSION = 'Exclusion of duplicates (based on the primary key or targeted records)';
const COLUMNS = 'Name TEXT, StageName TEXT, Amount TEXT, OrderNumber__c TEXT';

async function setUp(settings = {}) {
  const listener = await startListener();
  const hub = await startTestHub(orders(listener.url, { rules: {}, ...settings }));
  const start = (request) => hub.post('/v1/sends', { destination: 'erp', where: 'TRUE', ...request });
  const when = (id, condition) =>
    eventually(async () => {
      const send = await hub.get(`/v1/sends/${id}`);
      expect(condition(send)).toBe(true);
      return send;
    });
  const ended = async ({ id }) => {
    const send = await when(id, ({ state }) => state !== 'waiting' && state !== 'running');
    await hub.idle();
    return send;
  };
  return { listener, hub, start, when, ended, send: async (request = {}) => ended(await start(request)) };
}

async function withTable(...statements) {
  const place = await duckDbPlace();
  await place.sql(...statements);
  return { place, ...(await setUp({ warehouse: place.settings })) };
}

const deal = (id, fields = {}) => ({ id, fields: { Name: id, StageName: 'Won', Amount: 1, ...fields } });
const deals = (count) => Array.from({ length: count }, (_, index) => deal(`r${index}`));

test('the command sends what the formula selects, and names all that it leaves out', async () => {
  const { listener, hub } = await setUp();
  await hub.publish([
    deal('owner', { OrderNumber__c: 'SO-1' }),
    deal('copy', { OrderNumber__c: 'SO-1' }),
    deal('open', { StageName: 'Open' }),
    deal('zero', { Amount: 0 }),
    deal('gone'),
    { id: 'gone', change: 'delete' },
    { id: 'part', change: 'update', fields: { Amount: 1 } },
    { id: 'open-part', change: 'update', fields: { StageName: 'Open' } },
  ]);
  const command = ['send', 'erp', '--where', 'StageName = "Won" && 1 / Amount > 0'];
  const dry = await runCli([...command, '--dry-run'], { hub });
  expect(dry.stdout).toContain('Would send 1 of 7 records to erp.');
  expect(await hub.messages()).toEqual([]);

  const { code, stdout, stderr } = await runCli(command, { hub });
  expect(code).toBe(1);
  expect(stderr).toContain('Unicity constraint violated. Duplicated data found on Opportunity.');
  expect(stdout).toContain(`${EXCLUSION}: 1 excluded.\nAlso left out: 1 deleted, 1 incomplete, 1 failed.`);
  expect(stdout).toMatch(/copy +duplicates.*SO-1.*\n.*gone.*\n.*part +incomplete.*StageName.*\n.*zero +failed/);
  await hub.until({ delivered: 1, pending: 0, held: 0 });
  expect(listener.values('Id')).toEqual(['owner']);
  await eventually(() => expect(hub.logs.filter(({ msg }) => msg === `${EXCLUSION}: 1 excluded.`)).toHaveLength(2));
});

test('a request that cannot work is refused before anything starts', async () => {
  const { hub } = await setUp();
  const refusal = async (request) =>
    (await hub.request('POST', '/v1/sends', { destination: 'erp', where: 'TRUE', ...request })).json.detail;
  expect(await refusal({ where: 'Stage = 1' })).toContain('at character 1');
  expect(await refusal({ where: 'ISCHANGED(Amount)' })).toContain('follows no change');
  expect(await refusal({ destination: 'erq' })).toContain('Did you mean erp?');
  expect(await refusal({ table: 'DEALS' })).toContain('no warehouse');
  expect((await runCli(['send', 'erp'], { hub })).code).toBe(2);
  expect((await hub.get('/v1/sends')).sends).toEqual([]);
});

test('a send goes on after a restart, and asking again sends no record twice', async () => {
  const { listener, hub, start, when, ended } = await setUp();
  await hub.process(deals(9000));
  await hub.post('/v1/destinations/erp/pause');
  const first = await start({ id: 'january' });
  await when('january', ({ examined }) => examined > 0);
  await hub.restart();
  await hub.post('/v1/destinations/erp/resume');
  expect(await ended(first)).toMatchObject({ state: 'done', total: 9000, examined: 9000, queued: 9000 });
  expect(await start({ id: 'january' })).toMatchObject({ state: 'done' });
  expect((await hub.request('POST', '/v1/sends', { id: 'january', destination: 'erp', where: 'FALSE' })).status).toBe(
    409,
  );
  expect([listener.accepted.length, new Set(listener.values('Id')).size]).toEqual([9000, 9000]);
});

test('a record that changes during a send never goes backwards', async () => {
  const { listener, hub, start, ended } = await setUp({ rules: { all: { object: 'Opportunity', send: 'erp' } } });
  await hub.process(deals(5000).map((event) => ({ ...event, change: 'snapshot' })));
  const send = await start({});
  for (let Amount = 2; Amount < 12; Amount++) {
    await hub.publish(Array.from({ length: 50 }, (_, index) => deal(`r${index * 100}`, { Amount })));
  }
  await ended(send);
  const newest = new Map();
  for (const { fields } of listener.accepted) {
    expect(Number(fields.Amount)).toBeGreaterThanOrEqual(newest.get(fields.Id) ?? 0);
    newest.set(fields.Id, Number(fields.Amount));
  }
  expect([newest.size, listener.accepted.length]).toEqual([5000, 5500]);
});

test("a lagging table's rows go with the hub's values, and its duplicates do not go", async () => {
  const { listener, hub, send } = await withTable(
    `CREATE TABLE DEALS (Id TEXT, ${COLUMNS})`,
    `INSERT INTO DEALS VALUES ('known', 'old', 'Won', '1', 'SO-1'), ('known', 'old', 'Won', '1', 'SO-1'),
       ('a-copy', 'x', 'Won', '1', 'SO-1'), ('gone', 'x', 'Won', '1', NULL), ('lost', 'x', 'Won', '1', NULL),
       ('new1', 'n', 'Won', '1', 'SO-2'), ('new2', 'n', 'Won', '1', 'SO-2'), ('bad', 'x', 'Won', 'many', NULL)`,
  );
  await hub.publish([
    deal('known', { Name: 'current', OrderNumber__c: 'SO-1' }),
    deal('lost', { StageName: 'Lost' }),
    deal('gone'),
    { id: 'gone', change: 'delete' },
  ]);
  expect(await send({ table: 'deals', where: 'StageName = "Won"' })).toMatchObject({
    ...{ state: 'done', examined: 8, queued: 2, refreshed: 1 },
    ...{ duplicates: 3, deleted: 1, incomplete: 0, failed: 1 },
  });
  expect(listener.accepted.map(({ fields }) => `${fields.Id} ${fields.Name}`)).toEqual(['known current', 'new1 n']);
  expect(await send({ table: 'nowhere' })).toMatchObject({ state: 'failed', error: expect.stringMatching(/nowhere/i) });
});

test('rows with no Id find their record by key or get a lasting ID, and a missing column stops them', async () => {
  const { listener, hub, send } = await withTable(
    `CREATE TABLE DEALS (${COLUMNS})`,
    `INSERT INTO DEALS VALUES ('old', 'Won', '1', 'SO-1'), ('n', 'Won', '1', 'SO-2'), ('m', 'Won', '1', 'SO-2')`,
    `CREATE TABLE NAMES AS SELECT 'x' AS Name`,
  );
  await hub.publish(deal('known', { OrderNumber__c: 'SO-1' }));
  expect(await send({ table: 'DEALS' })).toMatchObject({ queued: 2, duplicates: 1 });
  await send({ table: 'DEALS' });
  expect(listener.values('Name')).toEqual(['known', 'n', 'known', 'n']);
  expect(new Set(listener.values('Id')).size).toBe(2);
  expect(await send({ table: 'NAMES' })).toMatchObject({ queued: 0, incomplete: 1 });
});

const LARGE = `CREATE TABLE DEALS AS SELECT printf('r%06d', range) AS Id, 'x' AS Name, 'Won' AS StageName, 1 AS Amount,
  'SO-' || range % 30000 AS OrderNumber__c FROM range(40000)`;

async function interrupted() {
  const site = await withTable(LARGE);
  await site.hub.post('/v1/destinations/erp/pause');
  const { id } = await site.start({ table: 'DEALS' });
  await site.when(id, ({ examined }) => examined > 0);
  return { ...site, id };
}

test('a send from a table goes on after a restart, and still knows which keys have gone', async () => {
  const { hub, when, id } = await interrupted();
  await hub.restart();
  expect(await when(id, ({ state }) => state === 'done')).toMatchObject({ queued: 30000, duplicates: 10000 });
  expect(await hub.destination()).toMatchObject({ pending: 30000 });
});

test('it fails and says why if the rows that it had examined have changed meanwhile', async () => {
  const { hub, place, when, id } = await interrupted();
  await hub.stop();
  await place.sql(`DELETE FROM DEALS WHERE Id = 'r000000'`);
  await hub.restart();
  expect((await when(id, ({ state }) => state !== 'running')).error).toContain('DEALS has changed since');
});

test('a cancelled send queues no more', async () => {
  const { hub, when, start, id } = await interrupted();
  const { queued } = await hub.post(`/v1/sends/${id}/cancel`);
  await when((await start({})).id, ({ state }) => state === 'done');
  expect(await hub.get(`/v1/sends/${id}`)).toMatchObject({ state: 'cancelled', queued });
  expect(await hub.destination()).toMatchObject({ pending: queued });
});
