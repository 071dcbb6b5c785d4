import type { Field } from '../model/channel.ts';
import type { Event } from '../model/event.ts';
import type { StoredRecord } from '../model/record.ts';
import type { Fields } from '../model/values.ts';
import type { Transition } from '../rules/transition.ts';

/** Others may give an owned field its first value, as when existing rows are loaded, but never change it. */
export function isLockedTo(writer: string | undefined, { name, owner }: Field, stored: StoredRecord): boolean {
  if (owner === undefined || owner === writer) return false;
  return (stored.fields[name] ?? null) !== null || stored.written?.includes(name) === true;
}

/** An upsert's key only finds its record. Written again, it would undo a change of key that was logged in the meantime. */
export function withoutKey(fields: Fields, key: string): Fields {
  const { [key]: _, ...others } = fields;
  return others;
}

/** The event as it applies to a record on which listeners have written, or may alone write, some fields. */
export function withWriteBacks(stored: StoredRecord | undefined, event: Event, owned: readonly Field[]): Event {
  const { origin } = event;
  if (!stored || !(stored.written || origin.merges || owned.length > 0)) return event;
  // Only an undelete brings the old record back. Any other change makes a new one under its ID.
  if (stored.deleted && event.change !== 'undelete') return event;

  const fields = { ...event.fields };
  for (const name of stored.written ?? []) {
    // A source that lacks some field has to write null for those that it leaves out.
    const isLeftOut = origin.partial ? (fields[name] ?? null) === null : !(name in fields);
    if (isLeftOut && event.change !== 'update') fields[name] = stored.fields[name] ?? null;
  }
  for (const field of owned) {
    if (isLockedTo(origin.writer, field, stored)) fields[field.name] = stored.fields[field.name] ?? null;
  }
  return origin.merges
    ? { ...event, fields: withoutKey(fields, origin.merges), change: 'update' }
    : { ...event, fields };
}

/** A value is a listener's only until it is changed, and a new record under a deleted one's ID has none that are. */
export function stillWritten(
  { written, deleted }: StoredRecord,
  { change, changed }: Transition,
): string[] | undefined {
  return deleted && change === 'CREATE' ? undefined : written?.filter((name) => !changed.includes(name));
}
