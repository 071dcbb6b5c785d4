import type { EventLog } from '../log/event-log.ts';
import type { Clock } from '../runtime/clock.ts';
import { type Database, one, type Reader } from '../sql/database.ts';
import type { Migrations } from '../sql/migrate.ts';
import { sql } from '../sql/sql.ts';
import { listNodes, NODE_SILENCE } from '../store/owners.ts';
import type { Bulk } from './bulk.ts';

/** A hub's store and log, opened without the hub. */
export interface Site {
  readonly db: Database;
  readonly bulk: Bulk;
  readonly log: EventLog;
  /** Those that its config names. */
  readonly channels: readonly string[];
  readonly migrations: Migrations;
  readonly clock: Pick<Clock, 'now'>;
}

/** 0 for an empty store, and `RESTORING` for one whose restore has not finished. */
export async function storeVersion(reader: Reader, { bulk }: Site): Promise<number> {
  if ((await reader.query(bulk.isSetUp)).length === 0) return 0;
  const newest = sql`SELECT coalesce(max(version), 0) AS version FROM postrider_migrations`;
  return (await one<{ version: number }>(reader, newest)).version;
}

export async function isRunning(reader: Reader): Promise<boolean> {
  return (await listNodes(reader, NODE_SILENCE)).length > 0;
}
