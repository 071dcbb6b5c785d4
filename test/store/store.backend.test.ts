import { describe, expect, test } from 'vitest';
import type { Insert } from '../../src/sql/database.ts';
import { migrate } from '../../src/sql/migrate.ts';
import { inList, listed, lookUp, NAME, sql } from '../../src/sql/sql.ts';
import { checkFence, claim, type Fence, heartbeat, LostOwnership, release } from '../../src/store/owners.ts';
import { STORE_MIGRATIONS } from '../../src/store/schema.ts';
import { newSite } from '../support/configs.ts';
import { eventually } from '../support/eventually.ts';
import { openStoreOf } from '../support/stores.ts';
import { startTestHub } from '../support/test-hub.ts';

const CREATE = sql`CREATE TABLE things (name ${NAME} PRIMARY KEY, size BIGINT)`;
const THINGS: Insert = { table: 'things', columns: { name: 'text', size: 'bigint' } };

async function withThings() {
  const db = openStoreOf(await newSite());
  await migrate(db, [[CREATE]], 'store');
  return { db, all: () => db.read((reader) => reader.query(sql`SELECT name, size FROM things ORDER BY name`)) };
}

describe('a driver', () => {
  test('keeps text and 53-bit numbers as they are, and sorts by bytes', async () => {
    const { db, all } = await withThings();
    const names = ['', '"', "'; DROP TABLE things; --", '007', '?', 'B', 'NULL', '\\', 'a', '{a,b}', 'é', '🚚'];
    const rows = names.map((name, index) => ({ name, size: index === 0 ? null : Number.MAX_SAFE_INTEGER - index }));
    await db.transaction(async (tx) =>
      tx.insertMany(
        THINGS,
        rows.flatMap(({ name, size }) => [name, size]),
      ),
    );
    expect(await all()).toEqual(rows);
    await db.read(async (reader) => {
      expect(
        await reader.query(sql`SELECT name, size FROM ${lookUp('things', [...names, 'none'], sql`name = wanted`)}`),
      ).toEqual(rows);
      expect(await reader.query(sql`SELECT name FROM things WHERE name ${inList(['7', '007'])}`)).toEqual([
        { name: '007' },
      ]);
      expect(await reader.query(sql`SELECT name FROM things WHERE size ${inList([])}`)).toEqual([]);
      expect(await reader.query(sql`SELECT name FROM ${lookUp('things', [], sql`size = wanted`)}`)).toEqual([]);
      expect(await reader.query(sql`SELECT wanted FROM ${listed([])}`)).toEqual([]);
    });
  });

  test('gives each of the reads that come together its own result, and all that was committed before it', async () => {
    const { db, all } = await withThings();
    const reads = [];
    for (const name of ['a', 'b', 'c']) {
      await db.transaction(async (tx) => tx.insertMany(THINGS, [name, 1]));
      reads.push(
        all(),
        db.read(() => Promise.reject(new Error(name))).catch(({ message }) => message),
      );
    }
    const results = await Promise.all(reads);
    expect(results.filter((result) => typeof result === 'string')).toEqual(['a', 'b', 'c']);
    for (const count of [1, 2, 3]) expect(results[2 * count - 2].length).toBeGreaterThanOrEqual(count);
  });

  test('shows a query the writes that were queued before it', async () => {
    const { db } = await withThings();
    const counted = await db.transaction((tx) => {
      tx.insertMany(THINGS, Array.from({ length: 77 }, (_, n) => [`n${n}`, n]).flat());
      return tx.query(sql`SELECT count(*) AS rows, sum(size) AS total FROM things`);
    });
    expect(counted).toEqual([{ rows: 77, total: 2926 }]);
  });

  test.each(['a queued write fails', 'the work throws', 'a failed query is ignored'])(
    'commits nothing if %s',
    async (fault) => {
      const { db, all } = await withThings();
      let committed = false;
      const attempt = db.transaction(async (tx) => {
        tx.afterCommit(() => (committed = true));
        tx.insertMany(THINGS, ['a', 1]);
        await tx.query(sql`SELECT 1`);
        if (fault === 'the work throws') throw new Error(fault);
        if (fault === 'a queued write fails') tx.insertMany(THINGS, ['a', 2]);
        else await tx.query(sql`SELECT nonsense FROM things`).catch(() => {});
      });
      await expect(attempt).rejects.toThrow();
      await db.transaction(async (tx) => tx.insertMany(THINGS, ['b', 1]));
      expect([committed, await all()]).toEqual([false, [{ name: 'b', size: 1 }]]);
    },
  );
});

test('a driver commits nothing of what was sent behind a flushed write that failed', async () => {
  const { db, all } = await withThings();
  const attempt = db.transaction(async (tx) => {
    for (const name of ['a', 'a', 'b']) {
      tx.insertMany(THINGS, [name, 1]);
      tx.flush();
    }
    tx.insertMany(THINGS, ['c', 1]);
  });
  await expect(attempt).rejects.toThrow(/unique/i);
  expect(await all()).toEqual([]);
});

describe('migrations', () => {
  test('run once each, in order, even from nodes that start together', async () => {
    const { db, all } = await withThings();
    const migrations = [[CREATE], [sql`INSERT INTO things VALUES ('a', 1)`], [sql`UPDATE things SET size = size + 1`]];
    await Promise.all([1, 2, 3].map(() => migrate(db, migrations, 'store')));
    expect(await all()).toEqual([{ name: 'a', size: 2 }]);
  });

  test('refuse a store from a newer release', async () => {
    const site = await newSite();
    await migrate(openStoreOf(site), [...STORE_MIGRATIONS, []], 'store');
    await expect(startTestHub({}, { site })).rejects.toThrow(/written by a newer Postrider/);
  });
});

describe('a fence', () => {
  async function owned() {
    const db = openStoreOf(await newSite());
    await migrate(db, STORE_MIGRATIONS, 'store');
    await db.transaction((tx) => heartbeat(tx, 'one', 'config', 60_000));
    const take = (node: string, silence = 60_000) => db.transaction((tx) => claim(tx, 'job', node, silence));
    const check = (fence?: Fence) => db.transaction((tx) => checkFence(tx, fence as Fence));
    return { db, take, check, first: await take('one') };
  }

  test("holds while its node lives, and stops the node's writes once another has taken over", async () => {
    const { take, check, first } = await owned();
    expect(await take('two')).toBeUndefined();
    await check(first);
    const second = await eventually(async () => (await take('two', 1)) ?? expect.fail('not yet'));
    await expect(check(first)).rejects.toThrow(LostOwnership);
    await check(second);
  });

  test('ends when its own node claims again or lets go', async () => {
    const { db, take, check, first } = await owned();
    const again = await take('one');
    await expect(check(first)).rejects.toThrow(LostOwnership);
    await db.transaction(async (tx) => release(tx, 'job', 'one'));
    await expect(check(again)).rejects.toThrow(LostOwnership);
    expect(await take('two')).toBeDefined();
  });
});
