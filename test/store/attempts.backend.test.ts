import { expect, test } from 'vitest';
import { migrate } from '../../src/sql/migrate.ts';
import { attemptsOf, saveAttempts } from '../../src/store/attempts.ts';
import { STORE_MIGRATIONS } from '../../src/store/schema.ts';
import { newSite } from '../support/configs.ts';
import { openStoreOf } from '../support/stores.ts';

test("a message's attempts are found once each, however far apart their messages are", async () => {
  const db = openStoreOf(await newSite());
  await migrate(db, STORE_MIGRATIONS, 'store');
  const carrying = [[7], [1, 7], [7, 1007], [7, 1008], [1, 7, 900_000]];
  const outcome = { parked: 0, duration: 1, status: 200, code: null, reason: null, reply: null } as const;
  const attempts = [...carrying, [6, 8], [8, 5000]].map((seqs, at) => ({ ...outcome, seqs, at }));
  await db.transaction(async (tx) => saveAttempts(tx, 1, attempts));
  expect((await db.read((reader) => attemptsOf(reader, 1, 7))).map(({ seqs }) => seqs)).toEqual(carrying);
});
