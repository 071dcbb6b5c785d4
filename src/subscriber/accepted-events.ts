import { OffsetOutOfRange, type ReadLimit } from '../log/event-log.ts';
import type { NumberedEvent } from '../model/event.ts';
import { Problem } from '../model/problem.ts';
import type { Database } from '../sql/database.ts';
import { type EventNote, loadNotes } from '../store/event-notes.ts';
import type { Stream } from './stream.ts';

export interface AcceptedEvent extends NumberedEvent {
  /** What it changed, if the record existed. */
  readonly note?: Exclude<EventNote, { skipped: unknown }>;
}

export interface EventPage {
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

/**
 * The events after a replay ID that the subscriber accepted: no repeat, stale change, set-aside event or snapshot.
 * 0 starts at the oldest. The page is empty only when there are none yet.
 */
export async function readAccepted(db: Database, stream: Stream, after: number, limit: ReadLimit): Promise<EventPage> {
  const { row, bounds } = await stream.verify();
  const oldest = Math.max(row.base + bounds.start, row.trimmedTo);
  if (after !== 0 && after < oldest) throw expired(stream, after);
  if (after > row.base + bounds.end) {
    throw new Problem('invalid-request', `${stream.channel.name} has no replay ID as high as ${after} yet.`);
  }

  let position = Math.max(after, oldest);
  while (position < row.cursor) {
    const span = Math.min(row.cursor - position, Math.max(limit.events, SMALLEST_READ));
    // Notes are trimmed after the log, so if they are read before it, none is missing for an event that it gives.
    const notes = await db.read((reader) => loadNotes(reader, row.id, position + 1, position + span));
    const entries = await stream.read(position, { events: span, bytes: limit.bytes }).catch((error) => {
      throw error instanceof OffsetOutOfRange ? expired(stream, position) : error;
    });
    const events: AcceptedEvent[] = [];
    for (const { replayId, event } of entries) {
      if (replayId > row.cursor || events.length === limit.events) break;
      position = replayId;
      const note = notes.get(replayId);
      if (note && 'skipped' in note) continue;
      if (event.change !== 'snapshot' || note?.missed) events.push({ replayId, event, note });
    }
    if (events.length > 0 || entries.length === 0) return { events, position };
  }
  return { events: [], position };
}
