import { type ChannelLog, OffsetOutOfRange } from '../log/event-log.ts';
import type { Event } from '../model/event.ts';
import { one, type Reader } from '../sql/database.ts';
import { raw, sql } from '../sql/sql.ts';
import { matchLog } from '../subscriber/log-match.ts';
import { type Contents, FORMAT, type Header, type LogSpan, MAGIC, type Part } from './format.ts';
import { isRunning, type Site, storeVersion } from './site.ts';
import { type Table, tablesOf } from './tables.ts';
import { writeBackupFile } from './write-file.ts';

const EVENTS_A_LINE = { events: 2000, bytes: 1024 * 1024 };
const ROWS_A_LINE = { count: 2000, bytes: 1024 * 1024 };
const TRIES = 3;

/** The log and the snapshot disagree. That passes if it is only because the hub has moved on since the snapshot. */
class OutOfStep extends Error {}

interface OpenLog extends LogSpan {
  readonly log: ChannelLog;
  /** The offset of the first event that the snapshot has not processed. */
  readonly waiting: number;
}

/** Keeps the place of a record that the hub did not write. The store's notes make readers skip it. */
function standIn(time: number): Event {
  return { v: 1, eventId: '', id: '', change: 'snapshot', fields: {}, time, origin: { by: 'unknown' } };
}

async function openLog(site: Site, snapshot: Reader, channel: string): Promise<OpenLog> {
  const log = await site.log.open(channel);
  const store = { read: <T>(work: (reader: Reader) => Promise<T>) => work(snapshot) };
  const { row, bounds, mismatch } = await matchLog(store, channel, log, { base: 0, head: 0 });
  const waiting = row.cursor - row.base;
  if (!mismatch) return { channel, log, waiting, ...bounds };
  // The topic of a channel that has left the config may well have been deleted.
  if (!site.channels.includes(channel)) return { channel, log, waiting, start: waiting, end: waiting };
  throw new OutOfStep(
    `The log of ${channel} does not match the store: ${mismatch}. Check that the config names the right log and store. ` +
      `If it does, first run: postrider events rebase ${channel}`,
  );
}

async function* eventsOf({ channel, log, start, end, waiting }: OpenLog): AsyncGenerator<Part> {
  let time = 0;
  for (let offset = start; offset < end; ) {
    const limit = { ...EVENTS_A_LINE, events: Math.min(EVENTS_A_LINE.events, end - offset) };
    const entries = await log.read(offset, limit).catch((error) => {
      throw error instanceof OffsetOutOfRange
        ? new OutOfStep(`The log of ${channel} was trimmed faster than it could be read. Try again.`)
        : error;
    });
    if (entries.at(-1)?.offset !== offset + entries.length - 1) {
      throw new Error(`The log of ${channel} lacks events after offset ${offset}.`);
    }
    const events = entries.map((entry) => {
      if (!entry.event && entry.offset >= waiting) {
        throw new OutOfStep(`The log of ${channel} has a record that is no event. Run the hub, which sets it aside.`);
      }
      time = entry.event?.time ?? time;
      return entry.event ?? standIn(time);
    });
    yield { type: 'events', channel, offset, events };
    offset += events.length;
  }
}

async function* rowsOf({ bulk }: Site, snapshot: Reader, table: Table): AsyncGenerator<Part> {
  const columns = Object.keys(table.columns);
  const lengths = columns.map((name) => (table.columns[name] === 'text' ? `coalesce(octet_length(${name}), 0)` : 8));
  const { largest } = await one<{ largest: number }>(
    snapshot,
    raw(`SELECT coalesce(max(${lengths.join(' + ')}), 1) AS largest FROM ${table.table}`),
  );
  const size = Math.min(ROWS_A_LINE.count, Math.ceil(ROWS_A_LINE.bytes / largest));
  for await (const page of bulk.pages(snapshot, table, size)) {
    const rows = page.map((row) => columns.map((name) => row[name] ?? null));
    yield { type: 'rows', table: table.table, columns, rows };
  }
}

async function write(site: Site, snapshot: Reader, file: string, signal?: AbortSignal): Promise<Contents> {
  await snapshot.query(site.bulk.patience);
  const store = await storeVersion(snapshot, site);
  if (store <= 0) throw new Error('The store that the config names holds no hub.');
  if (store !== site.migrations.length) {
    throw new Error(
      `The store's version is ${store}, and this release's is ${site.migrations.length}. Use the release that runs the hub.`,
    );
  }
  const takenAt = new Date(site.clock.now()).toISOString();
  const logs: OpenLog[] = [];
  for (const { name } of await snapshot.query<{ name: string }>(sql`SELECT name FROM channels ORDER BY id`)) {
    logs.push(await openLog(site, snapshot, name));
  }
  const spans = logs.map(({ channel, start, end }) => ({ channel, start, end }));
  const stopped = !(await isRunning(snapshot));
  const header: Header = { type: MAGIC, format: FORMAT, store, takenAt, stopped, logs: spans };

  // The logs go first, since retention eats at them and not at the snapshot.
  async function* parts(): AsyncGenerator<Part> {
    for (const log of logs) yield* eventsOf(log);
    for (const table of await tablesOf(site.migrations)) yield* rowsOf(site, snapshot, table);
  }
  return writeBackupFile(file, header, parts(), signal);
}

/** Writes one snapshot of the store, and each log as it was just after, so it has every event acknowledged before. */
export async function takeBackup(site: Site, file: string, signal?: AbortSignal): Promise<Contents> {
  for (let tries = 1; ; tries++) {
    try {
      return await site.db.read((snapshot) => write(site, snapshot, file, signal));
    } catch (error) {
      if (!(error instanceof OutOfStep) || tries === TRIES) throw error;
    }
  }
}
