import { expect, test } from 'vitest';
import { one, type Reader } from '../../src/sql/database.ts';
import { migrate } from '../../src/sql/migrate.ts';
import { sql } from '../../src/sql/sql.ts';
import { DeferredIndex } from '../../src/store/deferred-index.ts';
import { HashFilter } from '../../src/store/hash-filter.ts';
import { ownersOf, removeWaiters, replaceOwners } from '../../src/store/key-holders.ts';
import { dueMessages, hasTrouble, nextDue } from '../../src/store/lanes.ts';
import { expireParked, startDeadlines } from '../../src/store/outages.ts';
import { loadParked, parkedStates } from '../../src/store/parked.ts';
import { loadRecords } from '../../src/store/records.ts';
import { STORE_MIGRATIONS } from '../../src/store/schema.ts';
import { newSite } from '../support/configs.ts';
import { openStoreOf } from '../support/stores.ts';

const ROWS = 20_000;

const ask = (reader: Reader) => Promise.all([hasTrouble(reader, 1, ROWS + 1), loadRecords(reader, 1, ['7', 'new'])]);

async function rowsRead(reader: Reader) {
  const statement = sql`
    SELECT sum(pg_stat_get_xact_tuples_returned(oid)) AS rows FROM pg_class WHERE relname ~ '^(parked|records|key_)'`;
  return (await one<{ rows: number }>(reader, statement)).rows;
}

test.each([0, 1, 50])('a plan that was made on tables of %i rows reads little once they have grown', async (rows) => {
  const db = openStoreOf(await newSite());
  await migrate(db, STORE_MIGRATIONS, 'store');
  // One transaction keeps one connection, and keeps autovacuum from mending the plans.
  await db.transaction(async (tx) => {
    const fill = (first: number, last: number) => {
      const numbers = sql`generate_series(${first}::int, ${last}::int) n`;
      tx.run(sql`INSERT INTO records SELECT 1, n, '{}' FROM ${numbers}`);
      tx.run(sql`
        INSERT INTO parked (outbox, seq, record, state, attempts, failures, refused, ended_at, bytes, body)
        SELECT 1, n, n, 'delivered', 1, 0, 0, n, 2, '{}' FROM ${numbers}`);
    };
    fill(1, rows);
    tx.run(sql`ANALYZE records, parked`);
    tx.run(sql`SET LOCAL plan_cache_mode = force_generic_plan`);
    await ask(tx);
    fill(rows + 1, ROWS);

    const before = await rowsRead(tx);
    const [troubled, records] = await ask(tx);
    expect([troubled, [...records.keys()]]).toEqual([false, ['7']]);
    expect((await rowsRead(tx)) - before).toBeLessThan(10);
    const kept = sql`SELECT generic_plans AS uses FROM pg_prepared_statements WHERE statement ~ 'FROM (parked|records)'`;
    expect(await tx.query(kept)).toEqual([{ uses: 2 }, { uses: 2 }]);
  });
});

const MANY = 100_000;

test.each(['never', 'empty', 'dead', 'due'])(
  'no statement reads far more rows than it is after, with statistics from: %s',
  async (analysed) => {
    const db = openStoreOf(await newSite());
    await migrate(db, STORE_MIGRATIONS, 'store');
    await db.transaction(async (tx) => {
      const reach = (stage: string) => stage === analysed && tx.run(sql`ANALYZE parked, key_owners, key_waiters`);
      reach('empty');
      tx.run(sql`
        INSERT INTO parked (outbox, seq, record, state, attempts, failures, refused, bytes, body)
        SELECT 1, n, n, 'dead', 1, 1, 0, 2, '{}' FROM generate_series(1, ${MANY}::int) n`);
      tx.run(sql`INSERT INTO key_owners SELECT 1, seq, record, 1 FROM parked`);
      tx.run(sql`INSERT INTO key_waiters SELECT 1, record, record, seq FROM parked`);
      reach('dead');
      tx.run(sql`UPDATE parked SET state = 'pending', due = seq, first_failed = CASE WHEN seq % 2 = 0 THEN seq END`);
      reach('due');

      const query = { outbox: 1, next: MANY + 1, busy: ['2'] };
      const some = Array.from({ length: 1000 }, (_, index) => 50 * (index + 1));
      const reads = {};
      const steps = {
        load: async () => expect(await loadParked(tx, 1, some)).toHaveLength(some.length),
        states: async () => expect((await parkedStates(tx, 1, some)).size).toBe(some.length),
        owners: async () => replaceOwners(tx, new DeferredIndex(ownersOf(1), new HashFilter()), some, []),
        waiters: async () => removeWaiters(tx, 1, some.map(String)),
        due: async () => expect(await dueMessages(tx, query, MANY, { count: 800, bytes: 1e6 })).toHaveLength(800),
        next: async () => expect(await nextDue(tx, query, 1)).toBe(3),
        start: async () => expect((await startDeadlines(tx, 1, MANY)).length).toBeGreaterThan(0),
        expire: async () =>
          expect((await expireParked(tx, 1, MANY, { code: 'a', reason: 'b' })).length).toBeGreaterThan(0),
      };
      for (const [name, step] of Object.entries(steps)) {
        const before = await rowsRead(tx);
        await step();
        reads[name] = (await rowsRead(tx)) - before;
      }
      expect(Object.entries(reads).filter(([, rows]) => rows > MANY / 10)).toEqual([]);
    });
  },
);
