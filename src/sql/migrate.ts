import { type Database, one } from './database.ts';
import { LOCK_SETUP, type Sql, sql } from './sql.ts';

/** Migration n is at index n - 1. A released migration never changes. */
export type Migrations = readonly (readonly Sql[])[];

/** Applies the missing migrations in one transaction. Nodes that start together take turns. */
export function migrate(db: Database, migrations: Migrations, what: string): Promise<void> {
  return db.transaction(async (tx) => {
    tx.run(LOCK_SETUP);
    tx.run(sql`CREATE TABLE IF NOT EXISTS postrider_migrations (version BIGINT PRIMARY KEY)`);
    const { version } = await one<{ version: number }>(
      tx,
      sql`SELECT coalesce(max(version), 0) AS version FROM postrider_migrations`,
    );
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
