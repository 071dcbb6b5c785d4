import { weightOf } from '../../model/event.ts';
import type { Services } from '../../services/services.ts';
import type { Asker } from '../records/access.ts';
import { KeptResult } from './kept-result.ts';
import type { Plan } from './plan.ts';
import type { Route } from './routes.ts';
import type { Row } from './shape.ts';
import { sortedIds } from './sort.ts';

/** About the most of whole records that a query holds. As objects, those of many short fields take four times this. */
export const HELD_BYTES = 4 * 1024 * 1024;

export async function* matches(
  hub: Services,
  { criteria, filter }: Plan,
  routes: readonly Route[],
): AsyncGenerator<Row[]> {
  for (const { find, takes } of routes) {
    for await (const rows of find(hub)) {
      await criteria.attachParents(hub, rows);
      yield filter ? rows.filter((row) => filter.test(row) && takes(row)) : rows;
    }
  }
}

async function* idsOf(runs: AsyncIterable<readonly Row[]>): AsyncGenerator<string[]> {
  for await (const rows of runs) yield rows.map(({ id }) => id);
}

/** What OFFSET and LIMIT leave. It reads no further than it must. */
async function* within<T>({ offset, limit }: Plan, runs: AsyncIterable<readonly T[]>): AsyncGenerator<T[]> {
  let seen = 0;
  for await (const run of runs) {
    yield run.slice(Math.max(offset - seen, 0), offset + limit - seen);
    seen += run.length;
    if (seen >= offset + limit) return;
  }
}

export async function count(hub: Services, plan: Plan): Promise<number> {
  let total = 0;
  for await (const rows of within(plan, matches(hub, plan, plan.routes))) total += rows.length;
  return total;
}

/** Finds all of a query's records. `rows` has them, unless they are too many to hold. */
export async function search(
  asker: Asker,
  plan: Plan,
  routes: readonly Route[],
): Promise<{ result: KeptResult; rows?: ReadonlyMap<string, Row> }> {
  const { soql, childList, order, offset, limit } = plan;
  const result = new KeptResult(asker, { soql, childList });
  let rows: Map<string, Row> | undefined = new Map();
  let bytes = 0;
  async function* holding(runs: AsyncIterable<Row[]>): AsyncGenerator<Row[]> {
    for await (const run of runs) {
      for (const row of rows ? run : []) {
        rows?.set(row.id, row);
        bytes += weightOf(row.record.fields);
      }
      if (bytes > HELD_BYTES) rows = undefined;
      yield run;
    }
  }
  const found = holding(matches(asker.hub, plan, routes));
  for await (const ids of within(plan, order ? sortedIds(found, order, offset + limit, result) : idsOf(found))) {
    await result.add(ids);
  }
  return { result, rows };
}
