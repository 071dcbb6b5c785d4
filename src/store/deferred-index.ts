import { hash52 } from '../model/hash.ts';
import { groupBy } from '../runtime/collections.ts';
import { one, type Transaction } from '../sql/database.ts';
import { raw, sql } from '../sql/sql.ts';
import { deferRows, type IndexPart, type IndexRow, moveIntoIndex, SLICES, sliceOf, targetOf } from './deferred-rows.ts';
import type { HashFilter } from './hash-filter.ts';

export const MOST_WAITING = 250_000;
/** Fewer rows than this go straight to the index. */
const WORTH_DEFERRING = 400;
/** How many stored hashes are read into the filter for each one that is asked about, until it has them all. */
const LEARNING_RATE = 25;

/**
 * An index as its one writer sees it. Most hashes that it is asked about are new, which the filter tells without a query.
 * It remembers what waits, so it must be dropped if a transaction fails.
 */
export class DeferredIndex {
  /** For each slice, the hashes that wait. Unknown until the first call has moved them all. */
  private waiting?: Map<number, number[]>;
  /** The filter has every stored hash up to this one. */
  private learntTo = -1;
  private readonly salt: number;

  constructor(
    readonly part: IndexPart,
    private readonly filter: HashFilter,
  ) {
    this.salt = hash52(targetOf(part)) | 0;
  }

  /**
   * Calls `lookUp` for those of the hashes that may be stored, once the index itself has their rows. Ask about a hash
   * before removing or adding it.
   */
  async find<Row>(
    tx: Transaction,
    hashes: readonly number[],
    lookUp: (hashes: readonly number[]) => Promise<Row[]>,
  ): Promise<Row[]> {
    if (hashes.length === 0) return [];
    const { waiting, filter, salt, learntTo } = this;
    const likely = [...new Set(hashes.filter((hash) => hash > learntTo || filter.mayHave(hash, salt)))];
    const slices = new Set<number>(waiting ? [] : Array(SLICES).keys());
    for (const hash of likely) {
      if (!slices.has(sliceOf(hash)) && waiting?.get(sliceOf(hash))?.includes(hash)) slices.add(sliceOf(hash));
    }
    this.move(tx, [...slices]);
    const [rows] = await Promise.all([
      likely.length > 0 ? lookUp(likely) : [],
      this.learn(tx, LEARNING_RATE * hashes.length),
    ]);
    // Readers scan the rows that wait, so once the runs are short again, these drain.
    this.makeRoom(tx, hashes.length < WORTH_DEFERRING ? 0 : MOST_WAITING);
    return rows;
  }

  add(tx: Transaction, rows: readonly IndexRow[]): void {
    const { part, waiting } = this;
    for (const row of rows) this.filter.add(row[0], this.salt);
    if (waiting && rows.length >= WORTH_DEFERRING) {
      const slices = groupBy(rows, (row) => sliceOf(row[0]));
      for (const [slice, own] of slices) {
        const hashes = waiting.get(slice) ?? [];
        for (const row of own) hashes.push(row[0]);
        waiting.set(slice, hashes);
      }
      deferRows(tx, part, slices);
    } else {
      tx.insertMany(
        part.into,
        rows.flatMap((row) => [part.owner, ...row]),
      );
    }
  }

  private move(tx: Transaction, slices: readonly number[]): void {
    this.waiting ??= new Map();
    for (const slice of slices) this.waiting.delete(slice);
    if (slices.length > 0) moveIntoIndex(tx, this.part, slices);
  }

  /** Moves the fullest slice if more than `most` wait, while the caller goes on with its own work. */
  private makeRoom(tx: Transaction, most: number): void {
    const slices = [...(this.waiting ?? [])];
    if (slices.reduce((sum, [, hashes]) => sum + hashes.length, 0) <= most) return;
    const [fullest] = slices.reduce((most, next) => (next[1].length > most[1].length ? next : most));
    this.move(tx, [fullest]);
    tx.flush();
  }

  private async learn(tx: Transaction, limit: number): Promise<void> {
    if (this.learntTo === Number.POSITIVE_INFINITY || this.filter.isFull) return;
    const { into, owner } = this.part;
    const { list, last } = await one<{ list: string | null; last: number }>(
      tx,
      sql`SELECT string_agg(CAST(hash AS TEXT), ',') AS list, max(hash) AS last FROM (
            SELECT hash FROM ${raw(into.table)} WHERE ${raw(Object.keys(into.columns)[0] as string)} = ${owner}
              AND hash > ${this.learntTo} ORDER BY hash LIMIT ${limit}) next`,
    );
    const hashes: number[] = JSON.parse(`[${list ?? ''}]`);
    for (const hash of hashes) this.filter.add(hash, this.salt);
    this.learntTo = hashes.length < limit ? Number.POSITIVE_INFINITY : last;
  }
}

/** The indexes that one subscriber writes, for as long as it runs. */
export class DeferredIndexes {
  private readonly indexes = new Map<string, DeferredIndex>();

  constructor(private readonly filter: HashFilter) {}

  of(part: IndexPart): DeferredIndex {
    const index = this.indexes.get(targetOf(part)) ?? new DeferredIndex(part, this.filter);
    this.indexes.set(targetOf(part), index);
    return index;
  }
}
