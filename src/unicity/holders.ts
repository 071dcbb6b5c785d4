import { hash52 } from '../model/hash.ts';
import type { Reader } from '../sql/database.ts';
import { identityOf } from '../store/findings.ts';
import { loadOwners, waitersFor } from '../store/key-holders.ts';
import { loadRecords, type Records } from '../store/records.ts';
import { duplicateOf, type IndexedKey, keyValue } from './key-value.ts';

/** The live records that have a key's value, earliest first, up to `limit` of them. `value` is as `keyValue` gives it. */
export async function holdersOf(
  reader: Reader,
  channel: { readonly id: number; readonly name: string },
  key: IndexedKey,
  value: string,
  limit: number,
): Promise<Records> {
  const owners = await loadOwners(reader, key.id, [hash52(value)]);
  const contested = owners.some((owner) => owner.waiting > 0);
  const waiters = contested
    ? await waitersFor(reader, identityOf(duplicateOf(channel.name, key, value)), limit - 1)
    : [];
  const ids = [...owners.map((owner) => owner.record), ...waiters];
  const records = await loadRecords(reader, channel.id, ids);
  return new Map(
    ids.flatMap((id) => {
      const record = records.get(id);
      return record && keyValue(key, record) === value ? [[id, record] as const] : [];
    }),
  );
}
