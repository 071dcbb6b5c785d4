import { RECORD_ID } from '../../config/destination.ts';
import type { Channel } from '../../model/channel.ts';
import { weightOf } from '../../model/event.ts';
import { withinLimit } from '../refusals.ts';
import { SalesforceError } from '../salesforce-error.ts';
import { LARGEST_BATCH } from '../soql/pages.ts';
import type { Selection } from '../soql/plan.ts';
import { type Row, Shape } from '../soql/shape.ts';
import { type Asker, requireAccess } from './access.ts';
import { indexedValue, isIdName, keyOn, recordId, SeveralRecords } from './identifiers.ts';
import { RecordReader } from './record-reader.ts';
import { MOST_NAMED } from './targets.ts';

const MOST_BYTES = 32 * 1024 * 1024;

/** The named fields, which may be parents', or else all of the object's own. `Id` is always among them. */
export function selectionOf(asker: Asker, channel: Channel, names: readonly string[]): Selection {
  requireAccess(asker, channel, 'read');
  const given = names.map((name) => name.trim()).filter(Boolean);
  const shape = new Shape(asker, channel);
  const all = [RECORD_ID, ...channel.fields.all].map(({ name }) => name);
  for (const name of given.length > 0 ? [...given, RECORD_ID.name] : all) shape.column(name.split('.'));
  return { shape, childLists: [] };
}

/** The record with each ID, in order, or null where there is none. */
export async function retrieve(
  { hub }: Asker,
  { shape }: Selection,
  given: readonly unknown[],
): Promise<(Row | null)[]> {
  const ids = withinLimit(given, LARGEST_BATCH).map((id) => recordId(shape.channel, id));
  const rows = new Map<string, Row>();
  let bytes = 0;
  for await (const run of (await RecordReader.open(hub, shape.channel)).byIds(ids)) {
    for (const row of shape.narrow(run)) {
      rows.set(row.id, row);
      bytes += weightOf(row.record.fields);
    }
    if (bytes > MOST_BYTES) {
      const message = `These records have more than ${MOST_BYTES / 1024 ** 2} MB. Ask for fewer, or use a query.`;
      throw new SalesforceError(400, 'EXCEEDED_MAX_SIZE_REQUEST', message);
    }
  }
  await shape.attachParents(hub, [...rows.values()]);
  return ids.map((id) => rows.get(id) ?? null);
}

/** The ID of the one record that has a key's value, if any has. */
export async function idByKey(
  { hub }: Asker,
  channel: Channel,
  field: string,
  value: string,
): Promise<string | undefined> {
  if (isIdName(field)) return value;
  const key = keyOn(channel, field);
  const ids: string[] = [];
  for await (const run of (await RecordReader.open(hub, channel)).byKey(key, [indexedValue(channel, key, value)])) {
    if (ids.push(...run.map(({ id }) => id)) >= MOST_NAMED) break;
  }
  if (ids.length > 1) throw new SeveralRecords(key, ids.slice(0, MOST_NAMED));
  return ids[0];
}
