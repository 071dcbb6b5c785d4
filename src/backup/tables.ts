import { groupBy } from '../runtime/collections.ts';
import type { Insert } from '../sql/database.ts';
import { type Migrations, migrate } from '../sql/migrate.ts';
import { sql } from '../sql/sql.ts';
import { openSqlite } from '../sql/sqlite-database.ts';

export interface Table extends Insert {
  /** The columns of its primary key, if it has one. */
  readonly key: readonly string[];
}

interface Column {
  readonly owner: string;
  readonly name: string;
  readonly type: string;
  readonly pk: number;
}

/** What means nothing to another process. Every other table is backed up, those of later migrations too. */
const LEFT_OUT = ['postrider_migrations', 'nodes', 'owners', 'query_results', 'query_pages'];

function typeOf({ owner, name, type }: Column): 'bigint' | 'text' {
  const lower = type.toLowerCase();
  if (lower === 'bigint' || lower === 'text') return lower;
  throw new Error(`A backup cannot hold ${owner}.${name}, whose type is ${type}`);
}

/** The tables that these migrations make, found by running them on a store in memory. */
export async function tablesOf(migrations: Migrations): Promise<Table[]> {
  const db = openSqlite(':memory:');
  try {
    await migrate(db, migrations, 'store');
    const all = await db.transaction((tx) =>
      tx.query<Column>(sql`
        SELECT t.name AS owner, c.name, c.type, c.pk FROM sqlite_schema t, pragma_table_info(t.name) c
        WHERE t.type = 'table' ORDER BY t.rowid, c.cid`),
    );
    return [...groupBy(all, ({ owner }) => owner)]
      .filter(([table]) => !LEFT_OUT.includes(table))
      .map(([table, columns]) => ({
        table,
        columns: Object.fromEntries(columns.map((column) => [column.name, typeOf(column)])),
        key: columns
          .filter(({ pk }) => pk > 0)
          .sort((a, b) => a.pk - b.pk)
          .map(({ name }) => name),
      }));
  } finally {
    await db.close();
  }
}
