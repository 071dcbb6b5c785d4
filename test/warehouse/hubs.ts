import { expect } from 'vitest';
import { startTestHub } from '../support/test-hub.ts';
import type { Place } from './place.ts';

export const DEAL = {
  fields: {
    Name: 'text',
    Amount: 'number',
    Units: 'integer',
    Won: 'boolean',
    Day: 'date',
    At: 'datetime',
    Order: 'id',
  },
};

/** A hub that mirrors Deal. `deal` adds to the object's settings, and `warehouse` to the warehouse's. */
export function mirroring(place: Place, { deal = {}, warehouse = {}, ...rest }: Record<string, object> = {}) {
  return {
    objects: { Deal: { ...DEAL, ...deal } },
    warehouse: { ...place.settings, mirror: { objects: ['Deal'] }, ...warehouse },
    ...rest,
  };
}

/** A hub that audits tables which it does not write. */
export function auditing(place: Place, tables: object, audit: object = {}) {
  return { warehouse: { ...place.settings, audit: { tables, ...audit } } };
}

/** Starts a hub, and waits for the mirror's first round. */
export async function startWarehouseHub(...args: Parameters<typeof startTestHub>) {
  const hub = await startTestHub(...args);
  const helpers = {
    deals: (events: unknown) => hub.process(events, 'Deal'),
    sync: async (input = {}) => expect((await hub.post('/v1/warehouse/mirror', input)).problem).toBeNull(),
    audit: (input = {}) => hub.post('/v1/unicity/audit', input),
    warehouse: async () => (await hub.get('/v1/status')).warehouse,
    /** `source key value rows` of each open finding, sorted. */
    open: async () =>
      (await hub.findings('state=open&limit=1000')).map((f) => `${f.source} ${f.key} ${f.value} ${f.rows}`).sort(),
  };
  await helpers.sync();
  return Object.assign(hub, helpers);
}

/** Inserts text values, as parameters. */
export function insert(table: string, rows: (string | null)[][]): [string, ...string[]] {
  const values = rows.map((row) => `(${row.map((cell) => (cell === null ? 'NULL' : '?'))})`);
  return [`INSERT INTO ${table} VALUES ${values}`, ...rows.flat().filter((cell) => cell !== null)];
}
