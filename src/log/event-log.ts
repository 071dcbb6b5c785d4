import type { Event } from '../model/event.ts';

/**
 * A position that holds no event which this release can read (another program's write, a newer format) says why in
 * `unreadable`. The subscriber sets it aside with that reason and goes on.
 */
export type LogEntry =
  | { readonly offset: number; readonly event: Event; readonly unreadable?: undefined }
  | { readonly offset: number; readonly event?: undefined; readonly unreadable: string };

/** The log holds the offsets from `start` up to, but not including, `end`. A new log has 0 for both. */
export interface LogBounds {
  readonly start: number;
  readonly end: number;
}

export interface ReadLimit {
  readonly events: number;
  /** A read may pass this by one stored batch, and always gives at least one event if there is one. */
  readonly bytes: number;
}

export class OffsetOutOfRange extends Error {}

/** One channel's events, in order. */
export interface ChannelLog {
  /**
   * Stores the events in order and gives the offset of each, once they are durable. After a rejection some may have
   * been stored. The caller keeps one append in flight at a time.
   */
  append(events: readonly Event[]): Promise<number[]>;
  /** Gives events from `offset` on without waiting: none at the end. Throws `OffsetOutOfRange` outside the bounds. */
  read(offset: number, limit: ReadLimit): Promise<LogEntry[]>;
  bounds(): Promise<LogBounds>;
  /** An offset before which every event is older than `time`: `end` if they all are. */
  offsetAt(time: number): Promise<number>;
  /** Makes `offset` the start, if it is past the start. */
  trim(offset: number): Promise<void>;
}

export interface EventLog {
  /** Creates the channel's log if need be. */
  open(channel: string): Promise<ChannelLog>;
  close(): Promise<void>;
}
