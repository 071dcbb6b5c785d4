import { Mutex } from '../runtime/mutex.ts';
import { Signals } from '../runtime/signals.ts';
import { Checkpointer } from './checkpointer.ts';
import type { Database, Reader, Transaction } from './database.ts';
import { runSession, type Step } from './session.ts';
import { type Dialect, sql } from './sql.ts';
import type { SqliteStep } from './sqlite-connection.ts';
import { SqliteThread } from './sqlite-thread.ts';

const dialect: Dialect = {
  placeholder: () => '?',
  list: (values) => JSON.stringify(values),
  inList: (values) => sql`IN (SELECT value FROM json_each(${values}))`,
  listed: (values) => sql`(SELECT value AS wanted FROM json_each(${values})) list`,
  // CROSS JOIN fixes the order of the loops.
  lookUp: (table, values, condition) => sql`${dialect.listed(values)} CROSS JOIN ${table} ON ${condition}`,
  elementsOf: (text) => sql`jsonb_each(${text})`,
  // One writer at a time needs no row locks.
  forUpdate: sql``,
  skipLocked: sql``,
  forShare: sql``,
  lockSetup: sql`SELECT 1`,
  now: sql`CAST(unixepoch('subsec') * 1000 AS INTEGER)`,
  name: sql`TEXT`,
  clustered: sql`WITHOUT ROWID`,
};

export interface SqliteLink {
  execute(steps: readonly SqliteStep[]): Promise<unknown[][]>;
  close(): Promise<void>;
}

/** A connection that transactions take in turn. */
class Turns {
  private readonly mutex = new Mutex();

  constructor(readonly link: SqliteLink) {}

  run<T>(begin: string, work: (tx: Transaction) => Promise<T>): Promise<T> {
    const execute = (steps: readonly Step[]): Promise<unknown[][]> =>
      this.link.execute(steps.map((step) => ('into' in step ? step : step.statement.render(dialect))));
    return this.mutex.run(async () => {
      try {
        return await runSession(execute, begin, work);
      } catch (error) {
        await this.link.execute([{ text: 'ROLLBACK', params: [] }]);
        throw error;
      }
    });
  }

  checkpoint(): Promise<unknown> {
    return this.mutex.run(() => this.link.execute([{ text: 'PRAGMA wal_checkpoint(PASSIVE)', params: [] }]));
  }
}

export class SqliteDatabase implements Database {
  readonly signals = new Signals();
  private readonly writer: Turns;
  private readonly reader: Turns;
  private readonly checkpointer?: Checkpointer;
  private readonly waiting: ((reader: Reader) => Promise<void>)[] = [];

  constructor(writer: SqliteLink, beside?: { readonly reader: SqliteLink; readonly file: string }) {
    this.writer = new Turns(writer);
    this.reader = beside ? new Turns(beside.reader) : this.writer;
    this.checkpointer = beside && new Checkpointer(beside.file, () => this.reader.checkpoint());
  }

  async transaction<T>(work: (tx: Transaction) => Promise<T>): Promise<T> {
    const result = await this.writer.run('BEGIN IMMEDIATE', work);
    this.checkpointer?.committed();
    return result;
  }

  read<T>(work: (reader: Reader) => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const read = (reader: Reader): Promise<void> => Promise.resolve(reader).then(work).then(resolve, reject);
      if (this.waiting.push(read) === 1) this.readTogether();
    });
  }

  async close(): Promise<void> {
    for (const { link } of new Set([this.reader, this.writer])) await link.close();
    await this.checkpointer?.close();
  }

  /** Reads that wait for the connection share its next snapshot, and so their trips. None waits for the snapshot's end. */
  private readTogether(): void {
    const readAll = (reader: Reader): Promise<unknown> =>
      Promise.all(this.waiting.splice(0).map((read) => read(reader)));
    // A query that fails has told its own read.
    this.reader.run('BEGIN', readAll).catch(() => {});
  }
}

/** Readers get a thread of their own, which starts with the first read, so that no admin query holds up a writer. */
export function openSqlite(file: string): Database {
  const writer = new SqliteThread(file, { walPages: 20_000, cacheKilobytes: 16_000 });
  return new SqliteDatabase(writer, { reader: new SqliteThread(file), file });
}
