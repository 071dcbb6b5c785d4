import type { Reader, Transaction } from '../sql/database.ts';
import { type Param, raw, type Sql, sql } from '../sql/sql.ts';
import type { Table } from './tables.ts';

export type Row = Readonly<Record<string, Param>>;

/** What differs between the stores when all of one is read or written in a single transaction. */
export interface Bulk {
  /** Lets the transaction wait for a file or a log, for as long as that takes. */
  readonly patience: Sql;
  /** Gives a row if the store has ever been set up. */
  readonly isSetUp: Sql;
  pages(reader: Reader, table: Table, size: number): AsyncGenerator<Row[]>;
  /** Drops the indexes that are quicker to make once all rows are in, and gives the statements that make them. */
  dropIndexes(tx: Transaction): Promise<Sql[]>;
}

export const SQLITE: Bulk = {
  patience: sql`SELECT 1`,
  isSetUp: sql`SELECT 1 FROM sqlite_schema WHERE name = 'postrider_migrations'`,
  async *pages(reader, { table, key }, size) {
    const order = key.length > 0 ? key : ['rowid'];
    const names = raw(order.join());
    for (let rest = sql``; ; ) {
      const rows = await reader.query<Row>(
        sql`SELECT *${raw(key.length > 0 ? '' : ', rowid')} FROM ${raw(table)} ${rest} ORDER BY ${names} LIMIT ${size}`,
      );
      yield rows;
      if (rows.length < size) return;
      const last = order.map((name) => sql`${rows.at(-1)?.[name] ?? null}`);
      rest = sql`WHERE (${names}) > (${last.reduce((all, value) => sql`${all}, ${value}`)})`;
    }
  },
  async dropIndexes(tx) {
    const indexes = await tx.query<{ name: string; creation: string }>(
      sql`SELECT name, sql AS creation FROM sqlite_schema WHERE type = 'index' AND sql IS NOT NULL`,
    );
    for (const { name } of indexes) tx.run(raw(`DROP INDEX ${name}`));
    // Otherwise an index is sorted in memory, however large its table.
    return [sql`PRAGMA temp_store = FILE`, ...indexes.map(({ creation }) => raw(creation))];
  },
};

export const POSTGRES: Bulk = {
  // Under a node's name, a session that waits would be ended as a frozen node's.
  patience: sql`
    SELECT set_config('application_name', 'postrider-backup', true),
           set_config('idle_in_transaction_session_timeout', '0', true), set_config('enable_seqscan', 'on', true)`,
  isSetUp: sql`SELECT 1 WHERE to_regclass('postrider_migrations') IS NOT NULL`,
  async *pages(reader, { table }, size) {
    await reader.query(raw(`DECLARE scan NO SCROLL CURSOR FOR SELECT * FROM ${table}`));
    for (let more = true; more; ) {
      const rows = await reader.query<Row>(raw(`FETCH ${size} FROM scan`));
      yield rows;
      more = rows.length === size;
    }
    await reader.query(sql`CLOSE scan`);
  },
  // Indexing a large table in one statement could outlast the driver's time limit.
  dropIndexes: async () => [],
};
