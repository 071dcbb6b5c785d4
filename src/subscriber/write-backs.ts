import type { Field } from '../model/channel.ts';
import type { Event } from '../model/event.ts';
import type { StoredRecord } from '../model/record.ts';

/** The event as it applies to a record on which listeners have written, or may alone write, some fields. */
export function withWriteBacks(stored: StoredRecord | undefined, event: Event, owned: readonly Field[]): Event {
  const { origin } = event;
  if (!stored || stored.deleted || !(stored.written || origin.merges || owned.length > 0)) return event;

  const fields = { ...event.fields };
  for (const name of stored.written ?? []) {
    if (!(name in fields) && event.change !== 'update') fields[name] = stored.fields[name] ?? null;
  }
  // Others may give an owned field its first value, as when existing rows are loaded, but never change it.
  for (const { name, owner } of owned) {
    const value = stored.fields[name] ?? null;
    if (owner !== origin.writer && (value !== null || stored.written?.includes(name))) fields[name] = value;
  }
  return { ...event, fields, change: origin.merges ? 'update' : event.change };
}
