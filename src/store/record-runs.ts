import { setImmediate } from 'node:timers/promises';
import type { StoredRecord } from '../model/record.ts';
import { runsOf, unique } from '../runtime/collections.ts';
import type { Database, Reader } from '../sql/database.ts';
import { lookUp, sql } from '../sql/sql.ts';
import { loadRecords } from './records.ts';

// Reads of any number of records, deleted or not, in runs of bounded size. Each run is its own snapshot, so a long read
// holds up no one.

export interface Found {
  readonly id: string;
  readonly record: StoredRecord;
}

interface SizedRecord {
  readonly id: string;
  readonly bytes: number;
  readonly body: string | null;
}

export const RECORD_RUN = { count: 1000, bytes: 1024 * 1024 };
const FIRST_RUN = 50;
/** A record may have a megabyte, so one that is larger than this comes without its body, to be read among fewer. */
const LARGEST_BODY = 8000;

const SIZED = sql`id, octet_length(body) AS bytes, CASE WHEN octet_length(body) <= ${LARGEST_BODY} THEN body END AS body`;

async function* withBodies(db: Database, channel: number, rows: readonly SizedRecord[]): AsyncGenerator<Found[]> {
  for (const { items } of runsOf(rows, RECORD_RUN, ({ bytes }) => bytes)) {
    const large = unique(items.filter(({ body }) => body === null).map(({ id }) => id));
    const loaded = large.length > 0 ? await db.read((reader) => loadRecords(reader, channel, large)) : undefined;
    yield items.map(({ id, body }) => ({ id, record: body === null ? loaded?.get(id) : JSON.parse(body) }));
  }
}

/** Those of the records that exist, in the order given. */
export async function* recordsByIds(db: Database, channel: number, ids: readonly string[]): AsyncGenerator<Found[]> {
  for (let start = 0; start < ids.length; start += RECORD_RUN.count) {
    const wanted = ids.slice(start, start + RECORD_RUN.count);
    const from = lookUp('records', unique(wanted), sql`channel = ${channel} AND id = wanted`);
    const rows = await db.read((reader) => reader.query<SizedRecord>(sql`SELECT ${SIZED} FROM ${from}`));
    const byId = new Map(rows.map((row) => [row.id, row]));
    yield* withBodies(
      db,
      channel,
      wanted.flatMap((id) => byId.get(id) ?? []),
    );
  }
}

function sizedAfter(reader: Reader, channel: number, after: string, limit: number): Promise<SizedRecord[]> {
  return reader.query(
    sql`SELECT ${SIZED} FROM records WHERE channel = ${channel} AND id > ${after} ORDER BY id LIMIT ${limit}`,
  );
}

/** The records whose IDs come after `after`, in that order. The first runs are short, for a caller that wants only a few. */
export async function* recordsInOrder(db: Database, channel: number, after: string): AsyncGenerator<Found[]> {
  const read = (start: string, count: number): Promise<SizedRecord[]> =>
    db.read((reader) => sizedAfter(reader, channel, start, count));
  let rows = await read(after, FIRST_RUN);
  for (let count = FIRST_RUN; rows.length === count; ) {
    count = Math.min(4 * count, RECORD_RUN.count);
    // The store finds the next rows while the caller works on these. A caller that stops never asks what became of that.
    const next = read((rows.at(-1) as SizedRecord).id, count);
    next.catch(() => {});
    await setImmediate();
    yield* withBodies(db, channel, rows);
    rows = await next;
  }
  yield* withBodies(db, channel, rows);
}
