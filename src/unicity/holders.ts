import { hash52 } from '../model/hash.ts';
import { runsOf, unique } from '../runtime/collections.ts';
import type { Database, Reader } from '../sql/database.ts';
import { identityOf } from '../store/findings.ts';
import { loadOwners, waitersFor } from '../store/key-holders.ts';
import { type Waiter, waitersAfter, waitersForAll } from '../store/record-search.ts';
import { loadRecords, type Records } from '../store/records.ts';
import { duplicateOf, type IndexedKey, keyValue } from './key-value.ts';
import { ownersOf } from './owners-of.ts';

/** Beyond this many IDs, the records that share a value are read a page at a time. */
const MOST_AT_ONCE = 20_000;

/** The live records that have a key's value, earliest first, up to `limit` of them. `value` is as `keyValue` gives it. */
export async function holdersOf(
  reader: Reader,
  channel: { readonly id: number; readonly name: string },
  key: IndexedKey,
  value: string,
  limit: number,
): Promise<Records> {
  const owner = (await ownersOf(reader, channel.id, key, [value])).get(value);
  const holders: Records = new Map(owner && [[owner.id, owner.record]]);
  if (!owner || owner.holders === 1) return holders;
  const waiters = await waitersFor(reader, identityOf(duplicateOf(channel.name, key, value)), limit - 1);
  const records = await loadRecords(reader, channel.id, waiters);
  for (const id of waiters) {
    const record = records.get(id);
    if (record && keyValue(key, record) === value) holders.set(id, record);
  }
  return holders;
}

/**
 * The IDs of the records that have any of a key's values, about `size` at a time. Values may share a hash, and records
 * change between pages, so the caller checks each record.
 */
export async function* holderIds(
  db: Database,
  object: string,
  key: IndexedKey,
  values: readonly string[],
  size: number,
): AsyncGenerator<string[]> {
  for (const { items } of runsOf(values, { count: size, bytes: Number.POSITIVE_INFINITY }, () => 0)) {
    // One snapshot, so that a record that inherits a value meanwhile is seen once.
    const { ids, crowded } = await db.read(async (reader) => {
      const owners = await loadOwners(reader, key.id, unique(items.map((value) => hash52(value))));
      const contested = owners.filter(({ waiting }) => waiting > 0);
      const hashes = new Set(contested.map(({ hash }) => hash));
      const findings = items
        .filter((value) => hashes.has(hash52(value)))
        .map((value) => identityOf(duplicateOf(object, key, value)));
      const few = contested.reduce((sum, { waiting }) => sum + waiting, 0) <= MOST_AT_ONCE;
      const waiters = few ? await waitersForAll(reader, findings) : [];
      return { ids: [...owners.map(({ record }) => record), ...waiters], crowded: few ? [] : findings };
    });
    for (let start = 0; start < ids.length; start += size) yield ids.slice(start, start + size);
    for (const finding of crowded) yield* waiterIds(db, finding, size);
  }
}

async function* waiterIds(db: Database, finding: string, size: number): AsyncGenerator<string[]> {
  for (let last: Waiter | undefined = { since: 0, record: '' }; last; ) {
    const after: Waiter = last;
    const waiters = await db.read((reader) => waitersAfter(reader, finding, after, size));
    yield waiters.map(({ record }) => record);
    last = waiters[size - 1];
  }
}
