import type { Insert, Reader, Transaction } from '../sql/database.ts';
import { inList, NAME, type Param, type Sql, sql } from '../sql/sql.ts';

// A run's rows land all over an index of hashes, so each would have a page written for it alone, which was two fifths of
// the hub's work. Instead they are appended here, grouped into slices by hash. Once enough wait, each run moves one
// slice into the index, where its rows share few pages. A row is durable, and can be read, wherever it is.

export const DEFERRED_INDEX_TABLES: readonly Sql[] = [
  sql`CREATE TABLE deferred_rows (target ${NAME} NOT NULL, slice BIGINT NOT NULL, body TEXT NOT NULL)`,
  sql`CREATE INDEX deferred_rows_by_slice ON deferred_rows (target, slice)`,
];

const DEFERRED_ROWS: Insert = { table: 'deferred_rows', columns: { target: 'text', slice: 'bigint', body: 'text' } };

const SLICES = 64;
export const MOST_WAITING = 160_000;
/** Fewer rows than this go straight to the index. */
const WORTH_DEFERRING = 400;

/** One owner's part of an index. Its table's first column names the owner, and its second is a 52-bit hash. */
export interface IndexPart {
  readonly into: Insert;
  readonly owner: number;
}

const targetOf = ({ into, owner }: IndexPart): string => `${into.table} ${owner}`;
const widthOf = ({ into }: IndexPart): number => Object.keys(into.columns).length;
const sliceOf = (hash: number): number => Math.floor(hash / (2 ** 52 / SLICES));
/** Small enough for a set to hold unboxed. A false match only moves a slice early. */
const hintOf = (hash: number): number => hash & 0x3fffffff;

/** The rows with these hashes that have not reached the index. A reader adds them to those that it finds there. */
export async function deferredRows(reader: Reader, part: IndexPart, hashes: readonly number[]): Promise<Param[][]> {
  const wanted = new Set(hashes);
  const slices = [...new Set(hashes.map(sliceOf))];
  const mentions = hashes.length === 1 ? sql`AND body LIKE ${`%,${hashes[0]},%`}` : sql``;
  const found = await reader.query<{ body: string }>(
    sql`SELECT body FROM deferred_rows WHERE target = ${targetOf(part)} AND slice ${inList(slices)} ${mentions}`,
  );
  const width = widthOf(part);
  const rows: Param[][] = [];
  for (const values of found.map(({ body }): Param[] => JSON.parse(body))) {
    for (let start = 0; start < values.length; start += width) {
      if (wanted.has(values[start + 1] as number)) rows.push(values.slice(start, start + width));
    }
  }
  return rows;
}

export function dropDeferredRows(tx: Transaction, part: IndexPart): void {
  tx.run(sql`DELETE FROM deferred_rows WHERE target = ${targetOf(part)}`);
}

/** Writes to an index for its one writer. It remembers what waits, so it must be dropped if a transaction fails. */
export class DeferredIndex {
  /** For each slice, hints of the hashes that wait. Unknown until the first call has moved them all. */
  private waiting?: Set<number>[];

  constructor(readonly part: IndexPart) {}

  /** Makes the index itself complete for these hashes. Call it before reading or removing them, and before `add`. */
  async settle(tx: Transaction, hashes: readonly number[]): Promise<void> {
    const slices = this.slicesToMove(hashes);
    this.waiting ??= Array.from({ length: SLICES }, () => new Set());
    if (slices.length === 0) return;
    for (const slice of slices) this.waiting[slice]?.clear();
    const moved = await tx.query<{ body: string }>(
      sql`DELETE FROM deferred_rows WHERE target = ${targetOf(this.part)} AND slice ${inList(slices)} RETURNING body`,
    );
    tx.insertMany(this.part.into, ([] as Param[]).concat(...moved.map(({ body }) => JSON.parse(body))));
  }

  /** `values` holds the rows one after another. */
  add(tx: Transaction, values: readonly Param[]): void {
    const { part, waiting } = this;
    const width = widthOf(part);
    if (!waiting || values.length < WORTH_DEFERRING * width) {
      tx.insertMany(part.into, values);
      return;
    }

    const slices = waiting.map((): Param[] => []);
    for (let start = 0; start < values.length; start += width) {
      const hash = values[start + 1] as number;
      const slice = sliceOf(hash);
      waiting[slice]?.add(hintOf(hash));
      for (let column = 0; column < width; column++) slices[slice]?.push(values[start + column] as Param);
    }
    tx.insertMany(
      DEFERRED_ROWS,
      slices.flatMap((rows, slice) => (rows.length > 0 ? [targetOf(part), slice, JSON.stringify(rows)] : [])),
    );
  }

  private slicesToMove(hashes: readonly number[]): number[] {
    const { waiting } = this;
    if (!waiting) return Array.from({ length: SLICES }, (_, slice) => slice);
    const sizes = waiting.map((hints) => hints.size);
    const slices = new Set(hashes.filter((hash) => waiting[sliceOf(hash)]?.has(hintOf(hash))).map(sliceOf));
    if (sizes.reduce((sum, size) => sum + size) > MOST_WAITING) slices.add(sizes.indexOf(Math.max(...sizes)));
    return [...slices];
  }
}

/** The indexes that one subscriber writes, for as long as it runs. */
export class DeferredIndexes {
  private readonly indexes = new Map<string, DeferredIndex>();

  of(part: IndexPart): DeferredIndex {
    const index = this.indexes.get(targetOf(part)) ?? new DeferredIndex(part);
    this.indexes.set(targetOf(part), index);
    return index;
  }
}
