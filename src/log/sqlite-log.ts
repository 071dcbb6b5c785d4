import { join } from 'node:path';
import type { Event } from '../model/event.ts';
import { weightOf } from '../model/event.ts';
import { runsOf } from '../runtime/collections.ts';
import { type Database, type Insert, insertEach, one, type Reader } from '../sql/database.ts';
import { type Migrations, migrate } from '../sql/migrate.ts';
import { sql } from '../sql/sql.ts';
import { SqliteDatabase } from '../sql/sqlite-database.ts';
import { SqliteThread } from '../sql/sqlite-thread.ts';
import {
  type ChannelLog,
  type EventLog,
  type LogBounds,
  type LogEntry,
  OffsetOutOfRange,
  type ReadLimit,
} from './event-log.ts';

const MIGRATIONS: Migrations = [
  [
    sql`CREATE TABLE logs (channel TEXT PRIMARY KEY, start INTEGER NOT NULL) WITHOUT ROWID`,
    // A row holds the events from offset `first` up to `next` as one JSON array. `time` is that of the newest.
    sql`CREATE TABLE batches (
      channel TEXT NOT NULL, first INTEGER NOT NULL, next INTEGER NOT NULL, time INTEGER NOT NULL, body TEXT NOT NULL)`,
    sql`CREATE UNIQUE INDEX batches_in_order ON batches (channel, next, first, time)`,
  ],
];

const BATCHES: Insert = {
  table: 'batches',
  columns: { channel: 'text', first: 'bigint', next: 'bigint', time: 'bigint', body: 'text' },
};

const BATCH_LIMIT = { count: 1000, bytes: 256 * 1024 };

class SqliteChannelLog implements ChannelLog {
  constructor(
    private readonly db: Database,
    private readonly channel: string,
    /** The folder lock makes this process the only writer, so it knows where the log ends. */
    private end: number,
  ) {}

  async append(events: readonly Event[]): Promise<number[]> {
    const start = this.end;
    let next = start;
    const batches = runsOf(events, BATCH_LIMIT, (event) => weightOf(event.fields));
    await this.db.transaction(async (tx) =>
      insertEach(tx, BATCHES, batches, ({ items }) => {
        const first = next;
        next += items.length;
        return [this.channel, first, next, Math.max(...items.map((event) => event.time)), JSON.stringify(items)];
      }),
    );
    this.end = next;
    return events.map((_, index) => start + index);
  }

  read(offset: number, limit: ReadLimit): Promise<LogEntry[]> {
    return this.db.read(async (reader) => {
      const { start, end } = await boundsOf(reader, this.channel);
      if (offset < start || offset > end) throw new OffsetOutOfRange(`${this.channel} has no offset ${offset}`);
      const batches = await reader.query<{ first: number; body: string }>(sql`
        SELECT first, body FROM batches WHERE rowid IN (
          SELECT rowid FROM (
            SELECT rowid, sum(octet_length(body)) OVER (ORDER BY next) - octet_length(body) AS before FROM batches
            WHERE channel = ${this.channel} AND next > ${offset} AND first < ${offset + limit.events}
              AND next <= ${offset + limit.events + BATCH_LIMIT.count})
          WHERE before = 0 OR before < ${limit.bytes})
        ORDER BY next`);
      return batches
        .flatMap(({ first, body }) =>
          (JSON.parse(body) as Event[]).map((event, index): LogEntry => ({ offset: first + index, event })),
        )
        .filter((entry) => entry.offset >= offset && entry.offset < offset + limit.events);
    });
  }

  bounds(): Promise<LogBounds> {
    return this.db.read((reader) => boundsOf(reader, this.channel));
  }

  offsetAt(time: number): Promise<number> {
    return this.db.read(async (reader) => {
      const [{ start, end }, [batch]] = await Promise.all([
        boundsOf(reader, this.channel),
        reader.query<{ first: number; body: string }>(
          sql`SELECT first, body FROM batches WHERE channel = ${this.channel} AND time >= ${time} ORDER BY next LIMIT 1`,
        ),
      ]);
      if (!batch) return end;
      return Math.max(
        start,
        batch.first + (JSON.parse(batch.body) as Event[]).findIndex((event) => event.time >= time),
      );
    });
  }

  async trim(offset: number): Promise<void> {
    const start = Math.min(offset, this.end);
    // A few rows at a time, so that publishers get their turn.
    for (let more = true; more; ) {
      more = await this.db.transaction(async (tx) => {
        tx.run(sql`UPDATE logs SET start = ${start} WHERE channel = ${this.channel} AND start < ${start}`);
        const removed = await tx.query(sql`
          DELETE FROM batches
          WHERE rowid IN (SELECT rowid FROM batches WHERE channel = ${this.channel} AND next <= ${start} LIMIT 200)
          RETURNING 1`);
        return removed.length > 0;
      });
    }
  }
}

function boundsOf(reader: Reader, channel: string): Promise<LogBounds> {
  return one(
    reader,
    sql`SELECT start, coalesce((SELECT max(next) FROM batches WHERE channel = ${channel}), start) AS "end"
        FROM logs WHERE channel = ${channel}`,
  );
}

/** The embedded log. It has a file and a thread of its own, so that publishing never waits for the store. */
export function openSqliteLog(dataDir: string): Promise<EventLog> {
  return sqliteLogOn(new SqliteDatabase(new SqliteThread(join(dataDir, 'log.sqlite'))));
}

export async function sqliteLogOn(db: SqliteDatabase): Promise<EventLog> {
  try {
    await migrate(db, MIGRATIONS, 'event log');
  } catch (error) {
    await db.close();
    throw error;
  }
  return {
    async open(channel) {
      const { end } = await db.transaction((tx) => {
        tx.run(sql`INSERT INTO logs (channel, start) VALUES (${channel}, 0) ON CONFLICT DO NOTHING`);
        return boundsOf(tx, channel);
      });
      return new SqliteChannelLog(db, channel, end);
    },
    close: () => db.close(),
  };
}
