import type { Signals } from '../runtime/signals.ts';
import { type Param, raw, type Sql, sql } from './sql.ts';

export interface Reader {
  /** Queries made in the same tick travel together. */
  query<Row>(statement: Sql): Promise<Row[]>;
}

/** Where `insertMany` writes. */
export interface Insert {
  readonly table: string;
  readonly columns: Readonly<Record<string, 'bigint' | 'text'>>;
  /** What follows ON CONFLICT. */
  readonly onConflict?: string;
}

/** Writes are queued, and travel with the next query or with the commit, which fails if any of them did. */
export interface Transaction extends Reader {
  run(statement: Sql): void;
  /** `values` holds the rows one after another, each in the order of the columns. */
  insertMany(into: Insert, values: readonly Param[]): void;
  /** Sends the queued writes now, so that the database works on them while the caller prepares more. */
  flush(): void;
  afterCommit(callback: () => void): void;
}

export interface Database {
  /** Resolves once the commit is durable. Await nothing but the transaction's own queries inside it. */
  transaction<T>(work: (tx: Transaction) => Promise<T>): Promise<T>;
  /** Reads one snapshot, beside the writers. */
  read<T>(work: (reader: Reader) => Promise<T>): Promise<T>;
  readonly signals: Signals;
  close(): Promise<void>;
}

/** The most text that travels at once. The memory for a larger message is seldom given back. */
const PIECE = 128 * 1024;

/** Inserts rows as they are made, a piece at a time, so that the database works on one while the next is prepared. */
export function insertEach<T>(tx: Transaction, into: Insert, items: Iterable<T>, rowOf: (item: T) => Param[]): void {
  let values: Param[] = [];
  let size = 0;
  for (const item of items) {
    if (size >= PIECE) {
      tx.insertMany(into, values);
      tx.flush();
      values = [];
      size = 0;
    }
    for (const value of rowOf(item)) {
      values.push(value);
      if (typeof value === 'string') size += value.length;
    }
  }
  tx.insertMany(into, values);
}

/** The first row of a query that always has one. */
export async function one<Row>(reader: Reader, statement: Sql): Promise<Row> {
  const [row] = await reader.query<Row>(statement);
  if (row === undefined) throw new Error('The store has lost a row that it must have');
  return row;
}

const opening = ({ table, columns }: Insert): string => `INSERT INTO ${table} (${Object.keys(columns).join(', ')})`;
const ending = ({ onConflict }: Insert): string => (onConflict ? ` ON CONFLICT ${onConflict}` : '');

export function insertText(into: Insert, source: string): string {
  return `${opening(into)} ${source}${ending(into)}`;
}

export function insertFrom(into: Insert, source: Sql): Sql {
  return sql`${raw(opening(into))} ${source}${raw(ending(into))}`;
}
