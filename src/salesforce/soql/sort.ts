import { runsOf } from '../../runtime/collections.ts';
import type { KeptResult } from './kept-result.ts';
import type { Order, SortEntry } from './order.ts';
import type { Row } from './shape.ts';

/** What is sorted in memory. More is sorted in pieces, which wait in the store to be merged. */
const MOST_BYTES = 4 * 1024 * 1024;
const PAGE = { count: 2000, bytes: 64 * 1024 };

function sizeOf(entry: SortEntry): number {
  return entry.reduce<number>((bytes, value) => bytes + 32 + (typeof value === 'string' ? value.length : 0), 0);
}

/** A sorted run, read a page at a time. */
interface Cursor {
  entries: readonly SortEntry[];
  position: number;
  readonly later: (() => Promise<SortEntry[]>)[];
}

const headOf = ({ entries, position }: Cursor): SortEntry => entries[position] as SortEntry;

async function* merge(order: Order, all: readonly Cursor[]): AsyncGenerator<string[]> {
  /** The cursor with the least head is last. */
  const queue: Cursor[] = [];
  const enqueue = (cursor: Cursor): void => {
    let low = 0;
    for (let high = queue.length; low < high; ) {
      const middle = (low + high) >> 1;
      if (order.compare(headOf(queue[middle] as Cursor), headOf(cursor)) > 0) low = middle + 1;
      else high = middle;
    }
    queue.splice(low, 0, cursor);
  };
  for (const cursor of all) if (cursor.entries.length > 0) enqueue(cursor);

  let ids: string[] = [];
  for (let least = queue.pop(); least; least = queue.pop()) {
    ids.push(headOf(least)[0]);
    const load = ++least.position === least.entries.length && least.later.shift();
    if (load) Object.assign(least, { entries: await load(), position: 0 });
    if (least.position < least.entries.length) enqueue(least);
    if (ids.length < PAGE.count) continue;
    yield ids;
    ids = [];
  }
  yield ids;
}

/** The IDs of the rows, in order. Only the first `wanted` are sure to be there. */
export async function* sortedIds(
  rows: AsyncIterable<readonly Row[]>,
  order: Order,
  wanted: number,
  result: KeptResult,
): AsyncGenerator<string[]> {
  const cursors: Cursor[] = [];
  let entries: SortEntry[] = [];
  let bytes = 0;
  for await (const run of rows) {
    for (const entry of run.map(order.entryOf)) {
      entries.push(entry);
      bytes += sizeOf(entry);
    }
    if (bytes < MOST_BYTES && entries.length < 2 * wanted + PAGE.count) continue;
    entries = entries.sort(order.compare).slice(0, wanted);
    bytes = entries.reduce((sum, entry) => sum + sizeOf(entry), 0);
    if (bytes < MOST_BYTES / 2) continue;

    const number = cursors.length + 1;
    const pages = Array.from(runsOf(entries, PAGE, sizeOf), ({ items }) => items);
    await result.saveRun(number, pages);
    cursors.push(cursorOver(result, number, pages[0] as SortEntry[], pages.length));
    entries = [];
    bytes = 0;
  }
  yield* merge(order, [...cursors, { entries: entries.sort(order.compare), position: 0, later: [] }]);
}

function cursorOver(result: KeptResult, run: number, first: SortEntry[], pages: number): Cursor {
  const later = Array.from({ length: pages - 1 }, (_, page) => () => result.load<SortEntry>(run, page + 1));
  return { entries: first, position: 0, later };
}
