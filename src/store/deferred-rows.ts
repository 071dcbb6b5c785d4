import { type Insert, insertFrom, type Reader, type Transaction } from '../sql/database.ts';
import { elementsOf, inList, listed, NAME, type Param, raw, type Sql, sql } from '../sql/sql.ts';

// A run's rows land all over an index of hashes, so each would have a page written for it alone, which was two fifths of
// the hub's work. Instead they are appended here, grouped into slices by hash, and move into the index a slice at a time,
// so that they share few pages. A row is durable, and can be read, wherever it is.

export const DEFERRED_ROW_TABLES: readonly Sql[] = [
  sql`CREATE TABLE deferred_rows (target ${NAME} NOT NULL, slice BIGINT NOT NULL, body TEXT NOT NULL)`,
  sql`CREATE INDEX deferred_rows_by_slice ON deferred_rows (target, slice)`,
];

const DEFERRED_ROWS: Insert = { table: 'deferred_rows', columns: { target: 'text', slice: 'bigint', body: 'text' } };

export const SLICES = 64;

/** One owner's part of an index. Its table's first column names the owner, and its second is `hash`, of 52 bits. */
export interface IndexPart {
  readonly into: Insert;
  readonly owner: number;
}

/** The values of the columns after the owner's. */
export type IndexRow = readonly [hash: number, ...rest: Param[]];

export const targetOf = ({ into, owner }: IndexPart): string => `${into.table} ${owner}`;
export const sliceOf = (hash: number): number => Math.floor(hash / (2 ** 52 / SLICES));

function inSlices(part: IndexPart, slices: readonly number[]): Sql {
  return sql`target = ${targetOf(part)} AND slice ${inList(slices)}`;
}

export function deferRows(tx: Transaction, part: IndexPart, bySlice: ReadonlyMap<number, readonly IndexRow[]>): void {
  tx.insertMany(
    DEFERRED_ROWS,
    [...bySlice].flatMap(([slice, rows]) => [targetOf(part), slice, JSON.stringify(rows)]),
  );
}

/** A waiting row's values, from `element`, under their columns' names. */
function cellsOf({ into }: IndexPart): Sql {
  const cells = Object.entries(into.columns)
    .slice(1)
    .map(([name, type], index) => `CAST(element.value ->> ${index} AS ${type}) AS ${name}`);
  return raw(cells.join(', '));
}

/** The rows with these hashes that have not reached the index. A reader adds them to those that it finds there. */
export async function deferredRows(reader: Reader, part: IndexPart, hashes: readonly number[]): Promise<IndexRow[]> {
  if (hashes.length === 0) return [];
  const mentions = hashes.length === 1 ? sql`AND body LIKE ${`%[${hashes[0]},%`}` : sql``;
  // Many hashes touch every slice, and all that waits would be megabytes to send and to parse.
  const found = await reader.query<Record<string, Param>>(sql`
    SELECT ${cellsOf(part)} FROM deferred_rows, ${elementsOf(sql`body`)} element
    WHERE ${inSlices(part, [...new Set(hashes.map(sliceOf))])} ${mentions}
      AND CAST(element.value ->> 0 AS BIGINT) IN (SELECT wanted FROM ${listed(hashes)})`);
  return found.map((row) => Object.values(row) as unknown as IndexRow);
}

export function moveIntoIndex(tx: Transaction, part: IndexPart, slices: readonly number[]): void {
  const source = sql`SELECT CAST(${part.owner} AS BIGINT), ${cellsOf(part)}
    FROM deferred_rows, ${elementsOf(sql`body`)} element WHERE ${inSlices(part, slices)}`;
  tx.run(insertFrom(part.into, source));
  tx.run(sql`DELETE FROM deferred_rows WHERE ${inSlices(part, slices)}`);
}

export function dropDeferredRows(tx: Transaction, part: IndexPart): void {
  tx.run(sql`DELETE FROM deferred_rows WHERE target = ${targetOf(part)}`);
}
