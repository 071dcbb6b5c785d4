import type { Fields } from './values.ts';

/** The hub's copy of one record. The optional members are absent on most, which keeps the stored form small. */
export interface StoredRecord {
  /** In a complete record an absent field is null. In an incomplete one it is unknown. */
  fields: Fields;
  incomplete?: true;
  deleted?: true;
  /** The last event that was applied to it. */
  replayId: number;
  /** The highest version from each publisher that gives versions. */
  versions?: Record<string, number | string>;
  /** The fields that a listener has written. An upsert that leaves them out does not clear them. */
  written?: string[];
  /** The keys, by ID, whose value an earlier record owns. */
  duplicateOn?: number[];
  /** The `seq` of its newest message in each outbox, by the outbox's ID. */
  heads?: Record<number, number>;
}

/** A record's values at one moment. */
export type RecordState = Readonly<Pick<StoredRecord, 'fields' | 'incomplete' | 'deleted'>>;

export function isKnown(record: RecordState, field: string): boolean {
  return !record.incomplete || field in record.fields;
}

export function unknownAmong(record: RecordState, fields: readonly string[]): string[] {
  return fields.filter((field) => !isKnown(record, field));
}

export function sameValues(a: Fields, b: Fields, names: readonly string[]): boolean {
  return names.every((name) => (a[name] ?? null) === (b[name] ?? null));
}
