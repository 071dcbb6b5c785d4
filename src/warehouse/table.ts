import { didYouMean } from '../model/names.ts';
import { Problem } from '../model/problem.ts';
import { quoted, tableNameParts } from '../model/table-name.ts';
import { groupBy } from '../runtime/collections.ts';
import { type ColumnKind, query, type Session, type TablePath } from './warehouse.ts';

export interface Column {
  readonly name: string;
  /** Its name, quoted. */
  readonly sql: string;
  readonly kind: ColumnKind;
  readonly scale: number;
}

export interface Table extends TablePath {
  /** Its full name, quoted. */
  readonly sql: string;
  readonly columns: readonly Column[];
}

const KINDS: readonly [RegExp, ColumnKind][] = [
  [/^(VARCHAR|TEXT)$/, 'text'],
  [/^(NUMBER|DECIMAL(\(.*\))?|U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER)$/, 'number'],
  [/^(FLOAT|DOUBLE)$/, 'float'],
  [/^BOOLEAN$/, 'boolean'],
  [/^DATE$/, 'date'],
  [/^TIMESTAMP(_NTZ|_NS|_MS|_S)?$/, 'datetime'],
  [/^TIMESTAMP(_L?TZ| WITH TIME ZONE)$/, 'instant'],
];

function kindOf(type: string): ColumnKind {
  return KINDS.find(([pattern]) => pattern.test(type))?.[1] ?? 'other';
}

/** A name means what is spelt exactly so, or else in upper case as SQL reads it, or else in any case. */
function bestMatch<T extends { readonly name: string }>(items: readonly T[], name: string): T | undefined {
  const upper = name.toUpperCase();
  return (
    items.find((item) => item.name === name) ??
    items.find((item) => item.name === upper) ??
    items.find((item) => item.name.toUpperCase() === upper)
  );
}

/** Looks a table or a view up in the catalog. Only names that come from there are ever put into a statement. */
export async function findTable(session: Session, fullName: string): Promise<Table | undefined> {
  const [name = '', schema, database] = tableNameParts(fullName);
  const is = (column: string, given: string | undefined, usual: string): string =>
    given === undefined ? `${column} = ${usual}` : `UPPER(${column}) = UPPER(?)`;
  const rows = await query(
    session,
    `SELECT table_catalog, table_schema, table_name, column_name, data_type, numeric_scale
     FROM ${session.dialect.columnsView(database)}
     WHERE UPPER(table_name) = UPPER(?) AND ${is('table_schema', schema, 'CURRENT_SCHEMA()')}
       AND ${is('table_catalog', database, 'CURRENT_DATABASE()')}
     ORDER BY ordinal_position`,
    [name, schema, database].filter((part) => part !== undefined),
  );
  const tables = [...groupBy(rows, (row) => row.slice(0, 3).map(String).map(quoted).join('.'))].map(([sql, rows]) => {
    const [database, schema, name] = rows[0] as [string, string, string];
    const columns = rows.map(([, , , name, type, scale]): Column => {
      return { name: String(name), sql: quoted(String(name)), kind: kindOf(String(type)), scale: Number(scale) };
    });
    return { database, schema, name, sql, columns };
  });
  const schemas = tables.map((table) => ({ name: table.schema }));
  const chosen = schema === undefined ? schemas[0] : bestMatch(schemas, schema);
  return bestMatch(
    tables.filter((table) => table.schema === chosen?.name),
    name,
  );
}

export async function requireTable(session: Session, name: string): Promise<Table> {
  const table = await findTable(session, name);
  if (table) return table;
  throw new Problem('not-found', `The warehouse has no table ${name}, or the hub has no right to read it.`);
}

export function findColumn(table: Table, name: string): Column | undefined {
  return bestMatch(table.columns, name);
}

export function requireColumn(table: Table, name: string): Column {
  const column = findColumn(table, name);
  if (column) return column;
  const names = table.columns.map((column) => column.name);
  throw new Problem('invalid-request', `${table.name} has no column ${name}. ${didYouMean(name, names)}`);
}
