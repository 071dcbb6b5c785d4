import type { Numbering } from '../model/numbering.ts';
import { one, type Reader, type Transaction } from '../sql/database.ts';
import { FOR_UPDATE, LOCK_SETUP, planned, sql } from '../sql/sql.ts';

export interface EventCounts {
  applied: number;
  repeats: number;
  stale: number;
}

export interface ChannelRow extends Readonly<EventCounts>, Numbering {
  readonly id: number;
  /** This log has never held the events up to this replay ID. */
  readonly floor: number;
  /** The replay ID of the last event that the subscriber processed. */
  readonly cursor: number;
  /** That event's ID, by which the store knows its own log. */
  readonly cursorEvent: string | null;
  /** Set when the log already had events before this store knew the channel. */
  readonly foreignLog: 0 | 1;
  /** Events up to this replay ID are past retention. */
  readonly trimmedTo: number;
}

type Stored = Omit<ChannelRow, 'eras'> & { readonly eras: string };

const parsed = (row: Stored): ChannelRow => ({ ...row, eras: JSON.parse(row.eras) });

const SELECT = sql`
  SELECT id, base, eras, floor, cursor, cursor_event AS "cursorEvent", foreign_log AS "foreignLog", trimmed_to AS "trimmedTo",
         applied, repeats, stale
  FROM channels`;

export function registerChannel(tx: Transaction, name: string, logHasEvents: boolean): Promise<ChannelRow> {
  tx.run(LOCK_SETUP);
  tx.run(sql`
    INSERT INTO channels (id, name, foreign_log)
    VALUES ((SELECT coalesce(max(id), 0) + 1 FROM channels), ${name}, ${Number(logHasEvents)})
    ON CONFLICT (name) DO NOTHING`);
  return readChannel(tx, name);
}

export function readChannel(reader: Reader, name: string): Promise<ChannelRow> {
  return one<Stored>(reader, planned`${SELECT} WHERE name = ${name}`).then(parsed);
}

export async function findChannel(reader: Reader, name: string): Promise<ChannelRow | undefined> {
  return (await reader.query<Stored>(sql`${SELECT} WHERE name = ${name}`)).map(parsed)[0];
}

/** Whatever changes a channel's records or holds takes this lock, before any outbox's. */
export function lockChannel(tx: Transaction, name: string): Promise<ChannelRow> {
  return one<Stored>(tx, planned`${SELECT} WHERE name = ${name} ${FOR_UPDATE}`).then(parsed);
}

export function advanceCursor(
  tx: Transaction,
  channel: number,
  cursor: number,
  cursorEvent: string | null,
  counts: EventCounts,
): void {
  tx.run(planned`
    UPDATE channels SET cursor = ${cursor}, cursor_event = ${cursorEvent}, applied = applied + ${counts.applied},
      repeats = repeats + ${counts.repeats}, stale = stale + ${counts.stale}
    WHERE id = ${channel}`);
}

export function markTrimmed(tx: Transaction, channel: number, replayId: number): void {
  tx.run(sql`UPDATE channels SET trimmed_to = ${replayId} WHERE id = ${channel} AND trimmed_to < ${replayId}`);
}

export function rebaseChannel(tx: Transaction, channel: number, base: number, cursor: number): void {
  tx.run(sql`
    UPDATE channels SET base = ${base}, eras = '[]', floor = ${base}, cursor = ${cursor}, cursor_event = NULL, foreign_log = 0
    WHERE id = ${channel}`);
}
