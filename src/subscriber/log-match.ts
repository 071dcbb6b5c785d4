import { type ChannelLog, type LogBounds, OffsetOutOfRange } from '../log/event-log.ts';
import type { Database } from '../sql/database.ts';
import { type ChannelRow, readChannel } from '../store/channels.ts';

export interface LogMatch {
  readonly row: ChannelRow;
  readonly bounds: LogBounds;
  /** How the log differs from the one that the store has been following. */
  readonly mismatch?: string;
}

async function hasCursorEvent(log: ChannelLog, { base, cursor, cursorEvent }: ChannelRow): Promise<boolean> {
  if (!cursorEvent) return true;
  try {
    const [entry] = await log.read(cursor - base - 1, { events: 1, bytes: 1 });
    return entry?.event?.eventId === cursorEvent;
  } catch (error) {
    // Past retention, there is nothing left to compare.
    if (error instanceof OffsetOutOfRange) return true;
    throw error;
  }
}

/** Compares a channel's log with its cursor in the store. `seen` is the furthest that this node has known the log to reach. */
export async function matchLog(
  db: Pick<Database, 'read'>,
  name: string,
  log: ChannelLog,
  seen: { readonly base: number; readonly head: number },
): Promise<LogMatch> {
  // The start, the cursor and the end only rise. Read in this order, they are in this order unless something is wrong.
  const { start } = await log.bounds();
  const row = await db.read((reader) => readChannel(reader, name));
  const head = seen.base === row.base ? seen.head : 0;
  const { end } = await log.bounds();

  const mismatch = async (): Promise<string | undefined> => {
    if (row.foreignLog) return 'it already had events when this store was new';
    if (row.base + start > row.cursor) return 'events were removed from it before they were processed';
    if (row.base + end < Math.max(row.cursor, head)) return 'it is shorter than it was';
    return (await hasCursorEvent(log, row)) ? undefined : 'it holds other events than were processed';
  };
  return { row, bounds: { start, end }, mismatch: await mismatch() };
}
