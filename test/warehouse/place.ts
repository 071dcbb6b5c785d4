import { join } from 'node:path';
import { stringify } from 'yaml';
import { parseConfig } from '../../src/config/load.ts';
import { openWarehouse } from '../../src/warehouse/open-warehouse.ts';
import { query, withSession } from '../../src/warehouse/warehouse.ts';
import { SECRETS, scratchFolder } from '../support/configs.ts';

/** A warehouse that no other test uses, as someone other than the hub sees it. */
export function placeOf(settings: object) {
  /** What the hub would have with these settings added to the warehouse's, and these to the config. */
  const access = (more: object = {}, rest: object = {}) => {
    const clients = { ops: { secret: SECRETS.ops, admin: true } };
    const config = parseConfig(stringify({ clients, ...rest, warehouse: { ...settings, ...more } }), 'postrider.yaml');
    return { config, warehouse: openWarehouse(config.warehouse) };
  };
  /** Runs statements, and gives the rows of the last. */
  const sql = (...statements: (string | [string, ...string[]])[]) =>
    withSession(access().warehouse, async (session) => {
      let rows = [];
      for (const [text, ...params] of statements.map((statement) => [statement].flat())) {
        rows = await query(session, text, params);
      }
      return rows;
    });
  return { settings, access, sql };
}

export type Place = ReturnType<typeof placeOf>;
export type NewPlace = () => Promise<Place>;

export const duckDbPlace: NewPlace = async () =>
  placeOf({ type: 'duckdb', path: join(scratchFolder(), 'warehouse.duckdb') });
