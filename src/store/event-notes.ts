import type { ChangeType } from '../model/message.ts';
import type { Fields } from '../model/values.ts';
import { runsOf } from '../runtime/collections.ts';
import type { Insert, Reader, Transaction } from '../sql/database.ts';
import { sql } from '../sql/sql.ts';

export type SkipCause = 'repeat' | 'stale' | 'set-aside';

/** What the subscriber made of an event. The usual event, which is applied and is the first of its record, has none. */
export type EventNote =
  | { readonly skipped: SkipCause }
  | {
      readonly prev: number;
      readonly change: ChangeType;
      readonly changed: readonly string[];
      /** A snapshot that turned out to be a change. */
      readonly missed?: boolean;
      /** For an undelete, the values with which the record came back. */
      readonly fields?: Fields;
    };

type Entry = [replayId: number, note: EventNote];

const EVENT_NOTES: Insert = {
  table: 'event_notes',
  columns: { channel: 'bigint', last_id: 'bigint', first_id: 'bigint', body: 'text' },
};

const PAGE = { count: 500, bytes: Number.POSITIVE_INFINITY };

/** `notes` are in the order of their replay IDs. */
export function saveNotes(tx: Transaction, channel: number, notes: Iterable<Entry>): void {
  const rows = [...runsOf(notes, PAGE, () => 0)].flatMap(({ items }) => [
    channel,
    (items.at(-1) as Entry)[0],
    (items[0] as Entry)[0],
    JSON.stringify(items),
  ]);
  tx.insertMany(EVENT_NOTES, rows);
}

/** The notes of the events from `first` to `last`, and perhaps of some round them. */
export async function loadNotes(
  reader: Reader,
  channel: number,
  first: number,
  last: number,
): Promise<Map<number, EventNote>> {
  const pages = await reader.query<{ body: string }>(sql`
    SELECT body FROM event_notes
    WHERE channel = ${channel} AND first_id <= ${last} AND last_id BETWEEN ${first} AND coalesce(
      (SELECT min(last_id) FROM event_notes WHERE channel = ${channel} AND last_id >= ${last}), ${last})`);
  return new Map(pages.flatMap(({ body }) => JSON.parse(body) as Entry[]));
}

export function trimNotes(tx: Transaction, channel: number, upTo: number): void {
  tx.run(sql`DELETE FROM event_notes WHERE channel = ${channel} AND last_id <= ${upTo}`);
}
