import Sqlite from 'better-sqlite3';
import { type Insert, insertText } from './database.ts';
import type { Param } from './sql.ts';

export type SqliteStep =
  | { readonly text: string; readonly params: readonly unknown[] }
  | { readonly into: Insert; readonly values: readonly Param[] };

/** One statement for many rows saves most of the cost of crossing into SQLite. */
const ROWS_A_STATEMENT = 32;

const NEEDS_NO_TRANSACTION = /^(BEGIN|ROLLBACK|PRAGMA|EXPLAIN)/;

export interface SqliteTuning {
  /** How long the write-ahead log may grow before a commit stops to copy it into the file. */
  readonly walPages: number;
  readonly cacheKilobytes: number;
}

/** For a connection that appends or scans, which a larger cache would not help. */
const MODEST: SqliteTuning = { walPages: 1000, cacheKilobytes: 2000 };

/** A synchronous connection, meant to live in a worker thread. */
export class SqliteConnection {
  private readonly db: Sqlite.Database;
  private readonly statements = new Map<string, Sqlite.Statement>();

  constructor(file: string, { walPages, cacheKilobytes } = MODEST) {
    this.db = new Sqlite(file);
    this.db.pragma('journal_mode = WAL');
    this.db.pragma('synchronous = FULL');
    // On macOS a plain fsync does not reach the disk.
    this.db.pragma('fullfsync = ON');
    this.db.pragma(`cache_size = -${cacheKilobytes}`);
    this.db.pragma('temp_store = MEMORY');
    this.db.pragma(`wal_autocheckpoint = ${walPages}`);
    this.db.pragma(`journal_size_limit = ${128 * 1024 * 1024}`);
  }

  /** A failure rolls back, and the writes that were sent behind it find no transaction and are refused. */
  execute(steps: readonly SqliteStep[]): unknown[][] {
    try {
      return steps.map((step) => {
        if (this.db.inTransaction)
          return 'into' in step ? this.insert(step.into, step.values) : this.run(step.text, step.params);
        if ('into' in step || !NEEDS_NO_TRANSACTION.test(step.text)) throw new Error('the transaction has ended');
        return step.text === 'ROLLBACK' ? [] : this.run(step.text, step.params);
      });
    } catch (error) {
      // Some errors, such as a full disk, roll back by themselves.
      if (this.db.inTransaction) this.db.exec('ROLLBACK');
      throw error;
    }
  }

  close(): void {
    this.db.close();
  }

  private run(text: string, params: readonly unknown[]): unknown[] {
    const statement = this.prepared(text);
    if (statement.reader) return statement.all(params);
    statement.run(params);
    return [];
  }

  private insert(into: Insert, values: readonly Param[]): unknown[] {
    const width = Object.keys(into.columns).length;
    const row = `(${Array(width).fill('?').join(', ')})`;
    let start = 0;
    for (const rows of [ROWS_A_STATEMENT, 1]) {
      const size = rows * width;
      if (start + size > values.length) continue;
      const statement = this.prepared(insertText(into, `VALUES ${Array(rows).fill(row).join(', ')}`));
      for (; start + size <= values.length; start += size) statement.run(...values.slice(start, start + size));
    }
    return [];
  }

  private prepared(text: string): Sqlite.Statement {
    const statement = this.statements.get(text) ?? this.db.prepare(text);
    this.statements.set(text, statement);
    return statement;
  }
}
