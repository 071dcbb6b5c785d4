import { type Database, one } from './database.ts';
import { LOCK_SETUP, type Sql, sql } from './sql.ts';

/** Migration n is at index n - 1. A released migration never changes. */
export type Migrations = readonly (readonly Sql[])[];

/** Stands among the versions while a restore is under way, and stays if that fails. */
export const RESTORING = -1;

export const CREATE_VERSIONS = sql`CREATE TABLE IF NOT EXISTS postrider_migrations (version BIGINT PRIMARY KEY)`;

/** Applies the missing migrations in one transaction. Nodes that start together take turns. */
export function migrate(db: Pick<Database, 'transaction'>, migrations: Migrations, what: string): Promise<void> {
  return db.transaction(async (tx) => {
    tx.run(LOCK_SETUP);
    tx.run(CREATE_VERSIONS);
    const { version } = await one<{ version: number }>(
      tx,
      sql`SELECT coalesce(max(version), 0) AS version FROM postrider_migrations`,
    );
    if (version === RESTORING) {
      throw new Error(`A restore into this ${what} has not finished. Wait for it, or run postrider restore again.`);
    }
    if (version > migrations.length) {
      throw new Error(
        `The ${what} was written by a newer Postrider: its format is ${version}, and this release reads up to ` +
          `${migrations.length}. Upgrade Postrider.`,
      );
    }
    migrations.slice(version).forEach((statements, index) => {
      for (const statement of statements) tx.run(statement);
      tx.run(sql`INSERT INTO postrider_migrations (version) VALUES (${version + index + 1})`);
    });
  });
}
