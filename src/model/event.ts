import type { Fields } from './values.ts';

export const CHANGES = ['create', 'upsert', 'update', 'delete', 'undelete', 'snapshot'] as const;
export type Change = (typeof CHANGES)[number];

export const MAX_EVENT_BYTES = 1024 * 1024;

export interface Origin {
  /** Who published: `client:crm` or `rule:won`. Versions compare only within one publisher. */
  readonly by: string;
  /** The replay ID of the set-aside event that an admin applied by publishing this copy. */
  readonly applies?: number;
  /** Where a source read it: a partition and an offset, or the org's replay ID. */
  readonly position?: string;
  /** The header of the Salesforce change event that it came from. */
  readonly header?: Readonly<Record<string, unknown>>;
  /** The destination whose listener wrote it. It gets no echo, and what it wrote outlasts others' upserts. */
  readonly writer?: string;
  /**
   * The key's field, in an upsert that found no record. If another has made the record meanwhile, this create becomes an
   * update of the other fields, so that the two make one record.
   */
  readonly merges?: string;
  /** Makes a snapshot that differs from a record that the hub has a missed change, which fires rules and is streamed. */
  readonly reconciles?: true;
  /** Makes the fields that a create, upsert or snapshot leaves out unknown, not null: stored values stay. */
  readonly partial?: true;
  /**
   * The source has read rows since this change was made, so the record may show it already. It counts as a change all
   * the same: an upsert as the record's creation, and an update as a change to each of its fields.
   */
  readonly overtaken?: true;
}

/** An event as the log keeps it. */
export interface Event {
  /** The version of this format. */
  readonly v: 1;
  readonly eventId: string;
  /** Set when the publisher supplied the event ID. Only such an event can be repeated, so only it is remembered. */
  readonly repeatable?: true;
  readonly id: string;
  readonly change: Change;
  readonly fields: Fields;
  readonly previous?: Fields;
  /** A canonical number. */
  readonly version?: number | string;
  /** When the hub took the event, in epoch milliseconds. */
  readonly time: number;
  readonly origin: Origin;
}

export interface NumberedEvent {
  readonly replayId: number;
  readonly event: Event;
}

/** A cheap estimate of the memory that fields take, for bounding caches and batches. */
export function weightOf(fields: Fields): number {
  let bytes = 200;
  for (const name in fields) {
    const value = fields[name];
    bytes += 24 + (typeof value === 'string' ? value.length : 0);
  }
  return bytes;
}
