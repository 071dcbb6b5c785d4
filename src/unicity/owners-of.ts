import { hash52 } from '../model/hash.ts';
import type { StoredRecord } from '../model/record.ts';
import { unique } from '../runtime/collections.ts';
import type { Reader } from '../sql/database.ts';
import { loadOwners } from '../store/key-holders.ts';
import { loadRecords } from '../store/records.ts';
import { type IndexedKey, keyValue } from './key-value.ts';

export interface Owner {
  readonly id: string;
  readonly record: StoredRecord;
  /** How many live records have the value, this one included. */
  readonly holders: number;
}

/** The earliest live record with each of a key's values, by the value as `keyValue` gives it. */
export async function ownersOf(
  reader: Reader,
  channel: number,
  key: IndexedKey,
  values: readonly (string | undefined)[],
): Promise<Map<string | undefined, Owner>> {
  const hashes = unique(values.filter((value) => value !== undefined).map((value) => hash52(value)));
  const owners = await loadOwners(reader, key.id, hashes);
  const records = await loadRecords(reader, channel, unique(owners.map((owner) => owner.record)));
  return new Map(
    owners.flatMap(({ record: id, waiting }) => {
      const record = records.get(id);
      const value = keyValue(key, record);
      return record && value !== undefined ? [[value, { id, record, holders: waiting + 1 }] as const] : [];
    }),
  );
}
