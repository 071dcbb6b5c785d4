import type { Reader, Transaction } from '../sql/database.ts';
import { inList, NAME, type Sql, sql } from '../sql/sql.ts';

export const QUERY_RESULT_TABLES: readonly Sql[] = [
  sql`CREATE TABLE query_results (
    id ${NAME} PRIMARY KEY, caller ${NAME} NOT NULL, expires_at BIGINT NOT NULL, body TEXT NOT NULL)`,
  // Run 0 is the result. The others are the sorted pieces from which it is merged.
  sql`CREATE TABLE query_pages (
    result ${NAME} NOT NULL, run BIGINT NOT NULL, page BIGINT NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (result, run, page))`,
];

/** The result of a query that takes more than one answer. */
interface ResultRow {
  readonly id: string;
  readonly caller: string;
  readonly expiresAt: number;
  readonly body: string;
}

interface PagePlace {
  readonly result: string;
  readonly run: number;
  readonly page: number;
}

export function saveResult(tx: Transaction, { id, caller, expiresAt, body }: ResultRow): void {
  tx.run(sql`
    INSERT INTO query_results (id, caller, expires_at, body) VALUES (${id}, ${caller}, ${expiresAt}, ${body})
    ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at, body = excluded.body`);
}

export async function findResult(reader: Reader, id: string): Promise<ResultRow | undefined> {
  const [row] = await reader.query<ResultRow>(
    sql`SELECT id, caller, expires_at AS "expiresAt", body FROM query_results WHERE id = ${id}`,
  );
  return row;
}

export function savePage(tx: Transaction, { result, run, page }: PagePlace, items: readonly unknown[]): void {
  tx.run(
    sql`INSERT INTO query_pages (result, run, page, body) VALUES (${result}, ${run}, ${page}, ${JSON.stringify(items)})`,
  );
}

export async function loadPage<Item>(reader: Reader, { result, run, page }: PagePlace): Promise<Item[] | undefined> {
  const [row] = await reader.query<{ body: string }>(
    sql`SELECT body FROM query_pages WHERE result = ${result} AND run = ${run} AND page = ${page}`,
  );
  return row && JSON.parse(row.body);
}

export function removeSortedRuns(tx: Transaction, result: string): void {
  tx.run(sql`DELETE FROM query_pages WHERE result = ${result} AND run > 0`);
}

/** Removes every result that has expired, and all of a caller's but the `keep` that it used last. */
export async function trimResults(tx: Transaction, caller: string, keep: number, now: number): Promise<void> {
  const removed = await tx.query<{ id: string }>(sql`
    DELETE FROM query_results WHERE expires_at <= ${now} OR (caller = ${caller} AND id NOT IN (
      SELECT id FROM query_results WHERE caller = ${caller} ORDER BY expires_at DESC, id LIMIT ${keep}))
    RETURNING id`);
  if (removed.length > 0) tx.run(sql`DELETE FROM query_pages WHERE result ${inList(removed.map(({ id }) => id))}`);
}
