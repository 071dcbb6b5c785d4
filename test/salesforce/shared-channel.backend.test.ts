import { expect, test } from 'vitest';
import { migrate } from '../../src/sql/migrate.ts';
import { markTrimmed, rebaseChannel, registerChannel } from '../../src/store/channels.ts';
import { STORE_MIGRATIONS } from '../../src/store/schema.ts';
import { addToSharedChannel, sharedFloor, sharedRunsAfter, trimSharedChannel } from '../../src/store/shared-channel.ts';
import { newSite } from '../support/configs.ts';
import { openStoreOf } from '../support/stores.ts';

test("the shared channel's floor follows retention and rebases, and outlasts the runs that are trimmed", async () => {
  const db = await openStoreOf(await newSite());
  await migrate(db, STORE_MIGRATIONS, 'store');
  const after = (change) =>
    db.transaction(async (tx) => {
      await change(tx);
      await trimSharedChannel(tx);
      return [await sharedFloor(tx), (await sharedRunsAfter(tx, 0, 10)).length];
    });
  const addRuns = async (tx) => {
    for (const name of ['A', 'B']) await registerChannel(tx, name, false);
    for (const first of [1, 11]) for (const channel of [1, 2]) addToSharedChannel(tx, channel, first, first + 9);
  };

  expect(await after(addRuns)).toEqual([0, 4]);
  expect(await after((tx) => markTrimmed(tx, 1, 4))).toEqual([4, 4]);
  expect(await after((tx) => markTrimmed(tx, 2, 10))).toEqual([20, 3]);
  expect(await after((tx) => markTrimmed(tx, 1, 12))).toEqual([22, 2]);
  expect(await after((tx) => rebaseChannel(tx, 2, 1000, 1000))).toEqual([40, 1]);
});
