import { OffsetOutOfRange, type ReadLimit } from '../log/event-log.ts';
import type { NumberedEvent } from '../model/event.ts';
import { locate, positionAt } from '../model/numbering.ts';
import { Problem } from '../model/problem.ts';
import type { Database } from '../sql/database.ts';
import { readChannel } from '../store/channels.ts';
import { type EventNote, loadNotes } from '../store/event-notes.ts';
import type { LogMatch } from './log-match.ts';
import type { Stream } from './stream.ts';

export interface AcceptedEvent extends NumberedEvent {
  /** What it changed, if the record existed. */
  readonly note?: Exclude<EventNote, { skipped: unknown }>;
}

interface EventPage {
  readonly events: readonly AcceptedEvent[];
  /** Where the next read starts. It may lie past the last event, beyond some that were skipped. */
  readonly position: number;
}

/** Reading less than this from the log would crawl through a long stretch of skipped events. */
const SMALLEST_READ = 1000;

function expired(stream: Stream, after: number): Problem {
  const advice = 'Some events after it are gone; start from 0 for the oldest that is kept.';
  return new Problem('replay-id-expired', `Replay ID ${after} of ${stream.channel.name} is past retention. ${advice}`);
}

/** The replay ID after which the channel's retained events start. */
export function oldestOf({ row, bounds }: LogMatch): number {
  return Math.max(positionAt(row, bounds.start), row.trimmedTo);
}

/**
 * One read of the events after a replay ID that the subscriber accepted, which may give none. `cursor` is how far the
 * subscriber had come. The caller makes sure that the log matches the store. `log` may be a cache in front of the stream.
 */
export async function readAcceptedOnce(
  db: Database,
  stream: Stream,
  after: number,
  limit: ReadLimit,
  log: Pick<Stream, 'read'> = stream,
): Promise<EventPage & { readonly cursor: number }> {
  // Notes are trimmed together with the move of `trimmedTo`, so in one snapshot none is missing for a later event.
  const { row, from, span, notes } = await db.read(async (reader) => {
    const row = await readChannel(reader, stream.channel.name);
    const { base, offset, room } = locate(row, after);
    const from = base + offset;
    const span = Math.min(row.cursor - from, room, limit.events);
    return { row, from, span, notes: span > 0 ? await loadNotes(reader, row.id, from + 1, from + span) : undefined };
  });
  if (after < Math.max(row.floor, row.trimmedTo)) throw expired(stream, after);
  if (!notes) return { events: [], position: from, cursor: row.cursor };
  if (row.base !== stream.base) await stream.verify();
  const entries = await log.read(from, { events: span, bytes: limit.bytes }).catch((error) => {
    throw error instanceof OffsetOutOfRange ? expired(stream, after) : error;
  });
  if (entries.length === 0) throw new Problem('unavailable', `The log of ${stream.channel.name} gave no events.`);

  const events: AcceptedEvent[] = [];
  let position = from + span;
  for (const { replayId, event } of entries) {
    position = Math.min(replayId, from + span);
    if (replayId > position) break;
    const note = notes.get(replayId);
    if (note && 'skipped' in note) continue;
    if (event.change !== 'snapshot' || note?.missed) events.push({ replayId, event, note });
  }
  return { events, position, cursor: row.cursor };
}

/**
 * The events after a replay ID that the subscriber accepted: no repeat, stale change, set-aside event or snapshot.
 * 0 starts at the oldest. The page is empty only when there are none yet.
 */
export async function readAccepted(db: Database, stream: Stream, after: number, limit: ReadLimit): Promise<EventPage> {
  const match = await stream.verify();
  const { row, bounds } = match;
  if (after !== 0 && after < oldestOf(match)) throw expired(stream, after);
  if (after > row.base + bounds.end) {
    throw new Problem('invalid-request', `${stream.channel.name} has no replay ID as high as ${after} yet.`);
  }

  const wide = { ...limit, events: Math.max(limit.events, SMALLEST_READ) };
  let page: EventPage = { events: [], position: Math.max(after, oldestOf(match)) };
  while (page.events.length === 0 && page.position < row.cursor) {
    page = await readAcceptedOnce(db, stream, page.position, wide);
  }
  const events = page.events.slice(0, limit.events);
  return { events, position: (page.events[limit.events] && events.at(-1)?.replayId) ?? page.position };
}
