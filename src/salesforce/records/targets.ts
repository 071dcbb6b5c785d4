import type { Channel, UniqueKey } from '../../model/channel.ts';
import { SECOND } from '../../model/duration.ts';
import { recordIdFor } from '../../model/ids.ts';
import { Problem } from '../../model/problem.ts';
import { groupBy, unique } from '../../runtime/collections.ts';
import { type Services, streamNamed } from '../../services/services.ts';
import type { Reader } from '../../sql/database.ts';
import { loadRecords } from '../../store/records.ts';
import { endOfLog, whenSettled } from '../../subscriber/settled.ts';
import { holdersOf } from '../../unicity/holders.ts';
import type { IndexedKey } from '../../unicity/key-value.ts';
import { type Owner, ownersOf } from '../../unicity/owners-of.ts';
import { notFound, SalesforceError } from '../salesforce-error.ts';
import { SeveralRecords } from './identifiers.ts';
import { builtIndex } from './record-reader.ts';
import type { Target, Write } from './write.ts';

type Upsert = Extract<Write, { kind: 'upsert' }>;
type Table = { readonly id: number; readonly name: string };

/** How long a write waits for the subscriber, before it is logged and again after. */
export const WRITE_PATIENCE = 20 * SECOND;
export const MOST_NAMED = 10;

export const isDeleted = (): SalesforceError => new SalesforceError(404, 'ENTITY_IS_DELETED', 'entity is deleted');

/**
 * The ID for the first record with a key's value. Every node derives the same one, so upserts that race make one record.
 * An ID is passed over once it has been used, since its record may have been deleted or given another value.
 */
async function derivedId(reader: Reader, table: Table, { channel, key, value }: Upsert): Promise<string> {
  for (let first = 0, count = 1; ; first += count, count = Math.min(2 * count, 64)) {
    const ids = Array.from({ length: count }, (_, step) =>
      recordIdFor(channel, JSON.stringify([key.fields, value, first + step]), true),
    );
    const taken = await loadRecords(reader, table.id, ids);
    const free = ids.find((id) => !taken.has(id));
    if (free) return free;
  }
}

/** `owner` is the earliest record that has the write's value. */
async function byKey(
  reader: Reader,
  table: Table,
  index: IndexedKey,
  write: Upsert,
  owner: Owner | undefined,
): Promise<Target | SalesforceError> {
  if (!owner) return write.mayCreate ? { id: await derivedId(reader, table, write) } : notFound();
  const ids = owner.holders > 1 ? [...(await holdersOf(reader, table, index, write.value, MOST_NAMED)).keys()] : [];
  return ids.length > 1 ? new SeveralRecords(write.key, ids) : { id: owner.id, stored: owner.record };
}

/** Gives nothing while the key's index is being built. */
async function byKeys(
  reader: Reader,
  table: Table,
  key: UniqueKey,
  upserts: readonly Upsert[],
): Promise<Map<Write, Target | SalesforceError> | undefined> {
  const index = await builtIndex(reader, table.id, key);
  if (!index) return undefined;
  const owners = await ownersOf(
    reader,
    table.id,
    index,
    upserts.map(({ value }) => value),
  );
  const targets = await Promise.all(
    upserts.map((write) => byKey(reader, table, index, write, owners.get(write.value))),
  );
  return new Map(upserts.map((write, place) => [write, targets[place] as Target | SalesforceError]));
}

/** Gives nothing while an index that it needs is being built. */
async function lookUp(
  reader: Reader,
  table: Table,
  writes: readonly Write[],
): Promise<(Target | SalesforceError)[] | undefined> {
  const upserts = groupBy(
    writes.filter((write) => write.kind === 'upsert'),
    ({ key }) => key,
  );
  const [records, ...found] = await Promise.all([
    loadRecords(reader, table.id, unique(writes.flatMap((write) => ('id' in write ? write.id : [])))),
    ...Array.from(upserts, ([key, group]) => byKeys(reader, table, key, group)),
  ]);
  if (!found.every((targets) => targets !== undefined)) return undefined;
  const upserted = new Map(found.flatMap((targets) => [...targets]));
  return writes.map((write) => {
    if (!('id' in write)) return upserted.get(write) ?? {};
    const stored = records.get(write.id);
    if (!stored) return notFound();
    return stored.deleted ? isDeleted() : { id: write.id, stored };
  });
}

/** The record that each write is for, once all that any node has logged for the object so far is applied. */
export async function findTargets(
  hub: Services,
  { name }: Channel,
  writes: readonly Write[],
): Promise<(Target | SalesforceError)[]> {
  if (writes.every(({ kind }) => kind === 'create')) return writes.map(() => ({}));
  const stream = streamNamed(hub, name);
  const end = await endOfLog(stream);
  const targets = await whenSettled(hub, stream, WRITE_PATIENCE, async (reader, { id, base, cursor }) =>
    cursor >= base + end ? lookUp(reader, { id, name }, writes) : undefined,
  );
  if (targets) return targets;
  throw new Problem('unavailable', `The hub is behind with the changes to ${name}. Nothing was saved, so try again.`);
}
