import type { Value } from '../../model/values.ts';
import type { OutputOf } from '../../operations/table.ts';
import { runsOf } from '../../runtime/collections.ts';
import type { Connection } from '../connection.ts';

export type Match = OutputOf<'lookUpRecords'>['matches'][number];

/** Finds the hub's records by a key's values, or by ID without a key. It gives one match for each value. */
export type LookUp = (values: readonly Value[][], by: { key?: string; fields?: string[] }) => Promise<Match[]>;

/** Small enough for the usual limit of a proxy, 1 MB. */
const REQUEST = { count: 5000, bytes: 250_000 };

export function lookUpIn(hub: Connection, name: string): LookUp {
  return async (values, by) => {
    const matches: Match[] = [];
    for (const { items } of runsOf(values, REQUEST, (parts) => JSON.stringify(parts).length)) {
      matches.push(...(await hub.call('lookUpRecords', { name, values: items, ...by })).matches);
    }
    return matches;
  };
}
