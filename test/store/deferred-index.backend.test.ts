import { expect, test } from 'vitest';
import { type Sql, sql } from '../../src/sql/sql.ts';
import { MOST_WAITING } from '../../src/store/deferred-index.ts';
import { orders } from '../support/configs.ts';
import { openStoreOf } from '../support/stores.ts';
import { startTestHub } from '../support/test-hub.ts';

const EVENTS = MOST_WAITING + 20_000;

const row = (n: number) => ({
  change: 'snapshot',
  id: `r${n}`,
  eventId: `e${n}`,
  fields: { Name: 'x', OrderNumber__c: `N${n}` },
});

test('keys and event IDs count while they wait for their index, after they have moved, and across a restart', async () => {
  const hub = await startTestHub(orders('http://127.0.0.1:9/', { rules: {} }));
  for (let start = 0; start < EVENTS; start += 10_000)
    await hub.process(Array.from({ length: 10_000 }, (_, n) => row(start + n)));
  const count = (table: Sql) =>
    openStoreOf(hub.site).read((reader) => reader.query(sql`SELECT count(*) > 0 AS found FROM ${table}`));
  for (const table of [sql`deferred_rows`, sql`key_owners`]) expect(Number((await count(table))[0].found)).toBe(1);

  const sample = Array.from({ length: 20 }, (_, n) => ((n + 1) * EVENTS) / 20 - 1);
  for (const n of sample) expect((await hub.get(`/v1/trace?record=N${n}`)).records).toMatchObject([{ id: `r${n}` }]);

  const twins = (numbers: number[]) => numbers.flatMap((n) => [row(n), { id: `twin${n}`, fields: row(n).fields }]);
  await hub.process(twins(sample.slice(15)));
  await hub.restart();
  await hub.process(twins(sample.slice(0, 15)));
  expect((await hub.findings()).map(({ value }) => value).sort()).toEqual(sample.map((n) => `N${n}`).sort());
  expect(await hub.channel()).toMatchObject({ repeats: 20 });
});

test('after a restart, every stored key and event ID counts, before and after the filter has learnt it', async () => {
  const hub = await startTestHub(orders('http://127.0.0.1:9/', { rules: {} }));
  await hub.process(Array.from({ length: 3000 }, (_, n) => row(n)));
  await hub.restart();
  for (let start = 0; start < 200; start += 20) {
    const numbers = Array.from({ length: 20 }, (_, n) => start + n);
    await hub.process(numbers.flatMap((n) => [row(n), { id: `twin${n}`, fields: row(n).fields }]));
  }
  expect((await hub.get('/v1/unicity/findings')).total).toBe(200);
  expect(await hub.channel()).toMatchObject({ repeats: 200 });
});
