import { CHANGES, type Event } from '../../model/event.ts';
import { MAX_ID_LENGTH } from '../../model/field-types.ts';
import { findNonXmlCharacter } from '../../model/xml-text.ts';
import type { LogEntry } from '../event-log.ts';
import type { StoredRecord } from './record-batch.ts';

const QUOTED_BYTES = 200;

function isFields(fields: unknown): boolean {
  if (typeof fields !== 'object' || fields === null || Array.isArray(fields)) return false;
  return Object.values(fields).every((value) => value === null || typeof value !== 'object');
}

/** The store would refuse any other, or give it back changed. */
function isId(id: unknown): boolean {
  return typeof id === 'string' && id.length <= MAX_ID_LENGTH && findNonXmlCharacter(id) < 0;
}

/** Checks what later stages rely on without looking. */
function isEvent(value: Partial<Event> | null): value is Event {
  return (
    value?.v === 1 &&
    isId(value.eventId) &&
    isId(value.id) &&
    CHANGES.some((change) => change === value.change) &&
    isFields(value.fields) &&
    (value.previous === undefined || isFields(value.previous)) &&
    Number.isSafeInteger(value.time) &&
    typeof value.origin?.by === 'string'
  );
}

function parse(value: Buffer): Partial<Event> | null {
  try {
    return JSON.parse(value.toString());
  } catch {
    return null;
  }
}

export function entryOf(record: StoredRecord): LogEntry {
  const { offset } = record;
  if ('other' in record) return { offset, unreadable: `The record is ${record.other}, so the hub did not write it.` };
  const event = parse(record.value);
  if (isEvent(event)) return { offset, event };
  const version = typeof event?.v === 'number' ? event.v : 0;
  const reason = version > 1 ? `is in format ${version}, from a newer release` : "is not one of the hub's events";
  // Quoting escapes the control characters that a database or a terminal would not take.
  const start = JSON.stringify(record.value.toString('utf8', 0, QUOTED_BYTES));
  return { offset, unreadable: `The record ${reason}. It starts with ${start}.` };
}
