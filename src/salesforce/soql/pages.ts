import type { Channel } from '../../model/channel.ts';
import { weightOf } from '../../model/event.ts';
import { storedId } from '../../model/stored-id.ts';
import { groupBy } from '../../runtime/collections.ts';
import type { Asker } from '../records/access.ts';
import { RecordReader } from '../records/record-reader.ts';
import type { KeptResult } from './kept-result.ts';
import type { ChildList, Plan, Selection } from './plan.ts';
import { childrenRoute, type Route } from './routes.ts';
import { HELD_BYTES, matches, search } from './search.ts';
import type { Row } from './shape.ts';

export const LARGEST_BATCH = 2000;
/** About the most that one answer holds. */
const PAGE_BYTES = 2 * 1024 * 1024;
/** How many records have their parents and children fetched together. */
const STEP = 500;

export interface ShownRow extends Row {
  /** In the order of the selection's child lists. */
  readonly lists?: readonly Page[];
}

/** One answer to a query, or one record's child list. */
export interface Page {
  readonly selection: Selection;
  readonly total: number;
  readonly rows: readonly ShownRow[];
  /** Where the rest is, if there is more. */
  readonly locator?: string;
}

function sizeOf({ record, parents, lists = [] }: ShownRow): number {
  let bytes = weightOf(record.fields);
  for (const parent of parents?.values() ?? []) if (parent) bytes += sizeOf(parent);
  for (const { rows } of lists) for (const child of rows) bytes += sizeOf(child);
  return bytes;
}

/** The child lists of as many of the first parents as fit in memory together, and of one at least. */
async function childPages(asker: Asker, parent: Channel, list: ChildList, parents: readonly Row[]): Promise<Page[]> {
  const { plan, channel, field } = list;
  const { order, offset, limit } = plan;
  const routeTo = (rows: readonly Row[]): Route[] => [
    childrenRoute(
      channel,
      field,
      parent,
      rows.map(({ id }) => id),
    ),
  ];
  if (parents.length === 1) return [await firstPage(asker, plan, routeTo(parents), LARGEST_BATCH)];

  const children: Row[] = [];
  let bytes = 0;
  for await (const run of matches(asker.hub, plan, routeTo(parents))) {
    children.push(...run);
    for (const child of run) bytes += sizeOf(child);
    if (bytes > HELD_BYTES) return childPages(asker, parent, list, parents.slice(0, Math.ceil(parents.length / 4)));
  }
  const sorted = order
    ? children
        .map((row) => ({ row, entry: order.entryOf(row) }))
        .sort((a, b) => order.compare(a.entry, b.entry))
        .map(({ row }) => row)
    : children;
  const byParent = groupBy(sorted, ({ record }) => storedId(parent, String(record.fields[field.name])));
  const lists = parents.map(({ id }) => plan.shape.narrow(byParent.get(id)?.slice(offset, offset + limit) ?? []));
  await plan.shape.attachParents(asker.hub, lists.flat());
  return lists.map((rows) => ({ selection: plan, total: rows.length, rows }));
}

/** The first of the rows with their parents and children, a step at a time. */
async function* completed(asker: Asker, plan: Plan, all: readonly Row[]): AsyncGenerator<ShownRow[]> {
  for (let start = 0, step = STEP; start < all.length; ) {
    let rows = plan.shape.narrow(all.slice(start, start + step));
    const lists: Page[][] = [];
    for (const list of plan.childLists) {
      const pages = await childPages(asker, plan.shape.channel, list, rows);
      lists.push(pages);
      rows = rows.slice(0, pages.length);
    }
    await plan.shape.attachParents(asker.hub, rows);
    yield lists.length === 0
      ? rows
      : rows.map((row, index) => ({ ...row, lists: lists.map((pages) => pages[index] as Page) }));
    start += rows.length;
    step = Math.min(2 * rows.length, STEP);
  }
}

/** The records from `offset` on, as they are now. One that has been deleted since the search is left out. */
export async function pageAt(
  asker: Asker,
  plan: Plan,
  { result, rows: held }: { result: KeptResult; rows?: ReadonlyMap<string, Row> },
  offset: number,
  batchSize: number,
): Promise<Page> {
  const ids = await result.slice(offset, batchSize);
  const rows: ShownRow[] = [];
  const pageUpTo = async (end: number): Promise<Page> => {
    const locator = end < result.total ? await result.locatorAt(end) : undefined;
    return { selection: plan, total: result.total, rows, locator };
  };
  const runs = held
    ? [ids.map((id) => held.get(id) as Row)]
    : (await RecordReader.open(asker.hub, plan.shape.channel)).byIds(ids);
  let bytes = 0;
  for await (const run of runs) {
    for await (const step of completed(asker, plan, run)) {
      for (const row of step) {
        rows.push(row);
        bytes += sizeOf(row);
        if (bytes > PAGE_BYTES) return pageUpTo(offset + ids.indexOf(row.id) + 1);
      }
    }
  }
  return pageUpTo(offset + ids.length);
}

export async function firstPage(asker: Asker, plan: Plan, routes: readonly Route[], batchSize: number): Promise<Page> {
  return pageAt(asker, plan, await search(asker, plan, routes), 0, batchSize);
}
