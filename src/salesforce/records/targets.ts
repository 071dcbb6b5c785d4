import type { Channel } from '../../model/channel.ts';
import { SECOND } from '../../model/duration.ts';
import { recordIdFor } from '../../model/ids.ts';
import { Problem } from '../../model/problem.ts';
import { unique } from '../../runtime/collections.ts';
import { type Services, streamNamed } from '../../services/services.ts';
import type { Reader } from '../../sql/database.ts';
import { loadRecords } from '../../store/records.ts';
import { endOfLog, whenSettled } from '../../subscriber/settled.ts';
import { holdersOf } from '../../unicity/holders.ts';
import type { IndexedKey } from '../../unicity/key-value.ts';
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

async function byKey(
  reader: Reader,
  table: Table,
  index: IndexedKey,
  write: Upsert,
): Promise<Target | SalesforceError> {
  const holders = await holdersOf(reader, table, index, write.value, MOST_NAMED);
  if (holders.size > 1) return new SeveralRecords(write.key, [...holders.keys()]);
  for (const [id, stored] of holders) return { id, stored };
  return write.mayCreate ? { id: await derivedId(reader, table, write) } : notFound();
}

/** Gives nothing while an index that it needs is being built. */
async function lookUp(
  reader: Reader,
  table: Table,
  writes: readonly Write[],
): Promise<(Target | SalesforceError)[] | undefined> {
  const keys = unique(writes.flatMap((write) => (write.kind === 'upsert' ? write.key : [])));
  const [records, ...indexes] = await Promise.all([
    loadRecords(reader, table.id, unique(writes.flatMap((write) => ('id' in write ? write.id : [])))),
    ...keys.map((key) => builtIndex(reader, table.id, key)),
  ]);
  if (indexes.includes(undefined)) return undefined;
  return Promise.all(
    writes.map((write) => {
      if (write.kind === 'create') return {};
      if (write.kind === 'upsert') return byKey(reader, table, indexes[keys.indexOf(write.key)] as IndexedKey, write);
      const stored = records.get(write.id);
      if (!stored) return notFound();
      return stored.deleted ? isDeleted() : { id: write.id, stored };
    }),
  );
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
