import type { Channel } from '../model/channel.ts';
import type { Reader, Transaction } from '../sql/database.ts';
import type { DeferredIndexes } from '../store/deferred-index.ts';
import { resolveFindingsOfKey } from '../store/findings.ts';
import { recordsAfter, saveRecords } from '../store/records.ts';
import { addKey, dropKeyStep, type KeyRow, listKeys, markBuilt } from '../store/unique-keys.ts';
import { KeyLedger } from './key-ledger.ts';
import { definitionOf, type IndexedKey, keysOf } from './key-value.ts';

const RECORDS_A_STEP = 2000;

function indexed(channel: Channel, row: KeyRow): IndexedKey | undefined {
  const key = keysOf(channel).find((key) => key.name === row.name && definitionOf(key) === row.definition);
  return key && { ...key, id: row.id };
}

export async function loadIndexedKeys(reader: Reader, channel: Channel, channelId: number): Promise<IndexedKey[]> {
  return (await listKeys(reader, channelId)).flatMap((row) => indexed(channel, row) ?? []);
}

/**
 * Takes one step towards an index for each key of the config and for no other, and says whether more are needed.
 * The channel's events wait until none is.
 */
export async function syncKeysStep(
  tx: Transaction,
  channel: Channel,
  channelId: number,
  indexes: DeferredIndexes,
  now: number,
): Promise<boolean> {
  const rows = await listKeys(tx, channelId);
  const outdated = rows.find((row) => !indexed(channel, row));
  if (outdated) {
    if (!(await dropKeyStep(tx, outdated.id))) resolveFindingsOfKey(tx, channel.name, outdated.name, now);
    return true;
  }
  const missing = keysOf(channel).find((key) => !rows.some((row) => row.name === key.name));
  const unbuilt = missing
    ? await addKey(tx, channelId, missing.name, definitionOf(missing))
    : rows.find((row) => row.builtTo !== null);
  if (!unbuilt) return false;

  const ledger = new KeyLedger({ id: channelId, name: channel.name }, indexed(channel, unbuilt) as IndexedKey, indexes);
  const records = [...(await recordsAfter(tx, channelId, unbuilt.builtTo as string, RECORDS_A_STEP))];
  for (const [, record] of records) ledger.expect(undefined, record);
  await ledger.load(tx);
  for (const [id, record] of records) ledger.move(id, record, undefined, record, record.replayId);
  await ledger.save(tx, now);
  saveRecords(
    tx,
    channelId,
    records.filter(([, record]) => record.duplicateOn?.includes(unbuilt.id)),
  );
  markBuilt(tx, unbuilt.id, records.at(-1)?.[0] ?? null);
  return true;
}
