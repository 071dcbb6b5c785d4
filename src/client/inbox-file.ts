import { closeSync, existsSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import Sqlite, { type Database, type Statement } from 'better-sqlite3';
import type { Message, Position } from './message.ts';

type Verdict = 'queued' | 'repeat' | 'older';

/** Each message adds a page to the write-ahead log, and each copy of that into the file waits for the disk twice. */
const WAL_PAGES = 8000;

const SCHEMA = `
  CREATE TABLE IF NOT EXISTS queue (seq INTEGER PRIMARY KEY AUTOINCREMENT, message TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS handled AS SELECT 0 AS seq;
  CREATE TABLE IF NOT EXISTS seen (key TEXT PRIMARY KEY, at INTEGER NOT NULL) WITHOUT ROWID;
  CREATE INDEX IF NOT EXISTS seen_at ON seen (at);
  CREATE TABLE IF NOT EXISTS newest (key TEXT PRIMARY KEY, replay_id INTEGER NOT NULL, at INTEGER NOT NULL) WITHOUT ROWID;
  CREATE INDEX IF NOT EXISTS newest_at ON newest (at);
  CREATE TABLE IF NOT EXISTS positions (source TEXT PRIMARY KEY, replay_id INTEGER NOT NULL) WITHOUT ROWID;`;

const QUERIES = {
  see: 'INSERT OR IGNORE INTO seen VALUES (?, ?)',
  advance: `INSERT INTO newest VALUES (?, ?, ?) ON CONFLICT DO UPDATE
    SET replay_id = excluded.replay_id, at = excluded.at WHERE excluded.replay_id >= replay_id`,
  push: 'INSERT INTO queue (message) VALUES (?)',
  first: 'SELECT seq, message FROM queue WHERE seq > (SELECT seq FROM handled) ORDER BY seq LIMIT 1',
  // Moving a mark writes one page, and deleting a row several. So rows are deleted together, when more come.
  finish: 'UPDATE handled SET seq = ?',
  forgetHandled: 'DELETE FROM queue WHERE seq <= (SELECT seq FROM handled)',
  position: 'SELECT replay_id FROM positions WHERE source = ?',
  savePosition: 'INSERT OR REPLACE INTO positions VALUES (?, ?)',
  forgetSeen: 'DELETE FROM seen WHERE at < ?',
  forgetNewest: 'DELETE FROM newest WHERE at < ?',
} as const;

function openAlone(file: string): Database {
  if (file !== ':memory:' && !existsSync(file)) {
    // Messages hold records and session IDs, and SQLite gives its other files the mode of this one.
    mkdirSync(dirname(file), { recursive: true });
    closeSync(openSync(file, 'a', 0o600));
  }
  const database = new Sqlite(file, { timeout: 0 });
  try {
    return database.exec(
      `PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = ${WAL_PAGES};
       BEGIN EXCLUSIVE; ${SCHEMA} COMMIT`,
    );
  } catch (cause) {
    database.close();
    const { code, message } = cause as NodeJS.ErrnoException;
    const why = code === 'SQLITE_BUSY' ? 'it is open elsewhere. Give each process a file of its own' : message;
    throw new Error(`Cannot open the inbox ${file}: ${why}.`, { cause });
  }
}

/** The queue, and what is remembered of past messages, in a SQLite file that one process holds. */
export class InboxFile {
  private readonly database: Database;
  private readonly queries: Record<keyof typeof QUERIES, Statement>;

  constructor(
    file: string,
    private readonly rememberFor: number,
  ) {
    this.database = openAlone(file);
    const prepared = Object.entries(QUERIES).map(([name, text]) => [name, this.database.prepare(text)]);
    this.queries = Object.fromEntries(prepared);
  }

  /** Stores all or none, and returns once they would survive a power cut. */
  add(messages: readonly Message[], position?: Position): Verdict[] {
    const now = Date.now();
    const addAll = this.database.transaction(() => {
      this.queries.forgetHandled.run();
      this.queries.forgetSeen.run(now - this.rememberFor);
      this.queries.forgetNewest.run(now - this.rememberFor);
      if (position) this.queries.savePosition.run(position.source, position.replayId);
      return messages.map((message) => this.addOne(message, now, position !== undefined));
    });
    this.database.pragma('synchronous = FULL');
    try {
      return addAll();
    } finally {
      // A mark that a power cut undoes only hands a message over again, so it need not wait for the disk.
      this.database.pragma('synchronous = NORMAL');
    }
  }

  position(source: string): number | undefined {
    return this.queries.position.pluck().get(source) as number | undefined;
  }

  first(): { seq: number; message: Message } | undefined {
    const row = this.queries.first.get() as { seq: number; message: string } | undefined;
    return row && { seq: row.seq, message: JSON.parse(row.message) };
  }

  finish(seq: number): void {
    this.queries.finish.run(seq);
  }

  close(): void {
    this.database.close();
  }

  private addOne(message: Message, now: number, inOrder: boolean): Verdict {
    const { source, id, object, recordId, replayId } = message;
    if (this.queries.see.run(`${source} ${id}`, now).changes === 0) return 'repeat';
    // A platform event stands alone: no later one replaces it.
    const isVersion = !inOrder && recordId !== undefined && replayId !== undefined && !object.endsWith('__e');
    if (isVersion && this.queries.advance.run(`${source} ${recordId}`, replayId, now).changes === 0) return 'older';
    this.queries.push.run(JSON.stringify(message));
    return 'queued';
  }
}
