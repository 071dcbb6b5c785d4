import { RECORD_ID } from '../../config/destination.ts';
import type { Channel, Field } from '../../model/channel.ts';
import type { Fields } from '../../model/values.ts';
import { unique } from '../../runtime/collections.ts';
import type { Services } from '../../services/services.ts';
import type { Found } from '../../store/record-runs.ts';
import { type Key, keysOf, keyValue, parentKeyName } from '../../unicity/key-value.ts';
import { idForms } from '../records/identifiers.ts';
import { RecordReader } from '../records/record-reader.ts';
import type { Comparison } from './comparison.ts';
import type { Filter } from './filter.ts';
import type { Row, Shape } from './shape.ts';

type Finder = (hub: Services) => AsyncGenerator<Found[]>;

/** A way to some of the records that a filter could match. No record is taken by two routes of one query. */
export interface Route {
  readonly find: Finder;
  takes(row: Row): boolean;
}

const MOST_COMBINATIONS = 50_000;

const routeBy = (find: Finder): Route => ({ find, takes: () => true });

function reading(channel: Channel, read: (records: RecordReader) => AsyncGenerator<Found[]>): Finder {
  return async function* (hub) {
    yield* read(await RecordReader.open(hub, channel));
  };
}

const conjunctsOf = (filter: Filter): readonly Filter[] => (filter.kind === 'AND' ? filter.parts : [filter]);

/** It starts at `Id > 'x'`, so that a client that pages by ID reads each record once. */
export function scanOf(shape: Shape, filter?: Filter): Route {
  const bounds = (filter ? conjunctsOf(filter) : []).flatMap((part) =>
    part.kind === 'comparison' && part.column.shape === shape && part.column.field === RECORD_ID
      ? (part.above ?? [])
      : [],
  );
  // The store orders IDs by their UTF-8, which agrees with a condition up to the first surrogate.
  const after = bounds
    .sort()
    .at(-1)
    ?.replace(/[\ud800-\udfff].*/s, '');
  return routeBy(reading(shape.channel, (records) => records.scan(after)));
}

export function childrenRoute(child: Channel, field: Field, parent: Channel, parentIds: readonly string[]): Route {
  const key = keysOf(child).find(({ name }) => name === parentKeyName(field.name)) as Key;
  const values = parentIds.flatMap((id) => idForms(parent, id));
  return routeBy(reading(child, (records) => records.byKey(key, values)));
}

/** Every value of a key that the equalities allow, if they bind all of its parts to values that its index has. */
function keyValues(key: Key, equalities: readonly Comparison[]): string[] | undefined {
  let combinations: Fields[] = [{}];
  for (const name of key.fields) {
    const among = equalities.find(({ column }) => column.field.name === name)?.among;
    // False matches a blank too, which no index has.
    if (!among || among.includes(false) || among.length * combinations.length > MOST_COMBINATIONS) return undefined;
    combinations = combinations.flatMap((fields) => among.map((value) => ({ ...fields, [name]: value })));
  }
  const values = combinations.map((fields) => keyValue(key, { fields }));
  return values.every((value) => value !== undefined) ? values : undefined;
}

/** A look-up by ID, by key, by parent, or else through a parent that can be looked up. */
function finderFor(shape: Shape, equalities: readonly Comparison[]): Finder | undefined {
  const { channel } = shape;
  const own = equalities.filter(({ column }) => column.shape === shape);
  const ids = own.find(({ column }) => column.field === RECORD_ID)?.among;
  if (ids) return reading(channel, (records) => records.byIds(unique(ids.map(String))));
  for (const key of keysOf(channel)) {
    const values = keyValues(key, own);
    if (values) return reading(channel, (records) => records.byKey(key, values));
  }
  for (const link of shape.links) {
    const findParents = finderFor(link.shape, equalities);
    if (!findParents) continue;
    return async function* (hub) {
      for await (const parents of findParents(hub)) {
        yield* childrenRoute(
          channel,
          link.field,
          link.channel,
          parents.map(({ id }) => id),
        ).find(hub);
      }
    };
  }
  return undefined;
}

/** Gives nothing if only a scan will do. */
export function routesFor(shape: Shape, filter: Filter): Route[] | undefined {
  if (filter.kind === 'OR') {
    const branches = filter.parts.map((part) => routesFor(shape, part));
    if (!branches.every((routes) => routes !== undefined)) return undefined;
    const firstHolding = (row: Row): number => filter.parts.findIndex(({ test }) => test(row));
    return branches.flatMap((routes, index) =>
      routes.map(({ find, takes }): Route => ({ find, takes: (row) => firstHolding(row) === index && takes(row) })),
    );
  }
  const parts = conjunctsOf(filter);
  const equalities = parts.filter(
    (part): part is Comparison => part.kind === 'comparison' && part.among?.includes(null) === false,
  );
  const find = finderFor(shape, equalities);
  if (find) return [routeBy(find)];
  return parts.map((part) => (part.kind === 'OR' ? routesFor(shape, part) : undefined)).find(Boolean);
}
