import type { Fields } from './values.ts';

/** What happened to the record, as the `ChangeType` field tells a listener. */
export type ChangeType = 'CREATE' | 'UPDATE' | 'DELETE' | 'UNDELETE';

/** What ISNEW, ISCHANGED and PRIORVALUE saw when a rule fired, so that a later test of the rule sees the same. */
export interface History {
  readonly isNew: boolean;
  readonly changed: readonly string[];
  readonly prior: Fields;
}

/** One entry in a destination's outbox. */
export interface Message {
  /** Its place in the outbox, from 1, with no gaps. */
  readonly seq: number;
  /** Messages with the same `record` go in order. It is the record's ID, or a platform event's `orderBy` value. */
  readonly record: string;
  /** A platform event's own ID, where `record` is something else. */
  readonly id?: string;
  /** The `seq` of the record's message before this one. */
  readonly prev?: number;
  readonly replayId: number;
  readonly change: ChangeType;
  /** When its event was published. */
  readonly time: number;
  /** The whole record right after the event. A destination picks its fields when it sends. */
  readonly fields: Fields;
  readonly rules: readonly string[];
  readonly history?: History;
}
