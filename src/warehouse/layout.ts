import type { FieldTypeName } from '../model/field-types.ts';
import { Problem } from '../model/problem.ts';
import { quoted } from '../model/table-name.ts';
import { OWN } from './row-values.ts';
import { type Column, findColumn, findTable } from './table.ts';
import type { Session } from './warehouse.ts';

/** A table that the hub writes. Names are in upper case, which means the same quoted or not. */
export interface Layout {
  readonly name: string;
  /** The ID comes first, and the version second. */
  readonly columns: readonly { readonly name: string; readonly type: FieldTypeName }[];
}

export function layoutOf(name: string, columns: Layout['columns']): Layout {
  const all: Layout['columns'] = [{ name: OWN.id, type: 'id' }, { name: OWN.version, type: 'integer' }, ...columns];
  return { name: name.toUpperCase(), columns: all.map(({ name, type }) => ({ name: name.toUpperCase(), type })) };
}

function holds({ kind, scale }: Column, type: FieldTypeName): boolean {
  if (type === 'number' || type === 'integer') return kind === 'number' && scale === (type === 'number' ? 18 : 0);
  return kind === (type === 'id' ? 'text' : type);
}

/**
 * The statements that would give a table its layout. Nothing is dropped: a column whose field has gone stays, and one
 * whose field has another type now is renamed.
 */
export async function changesFor(session: Session, { name, columns }: Layout): Promise<string[]> {
  const definitionOf = ({ name, type }: Layout['columns'][number]): string =>
    `${quoted(name)} ${session.dialect.types[type]}`;
  const table = await findTable(session, name);
  // No key is declared: Snowflake would not enforce it, and DuckDB would load more slowly.
  if (!table) return [`CREATE TABLE IF NOT EXISTS ${quoted(name)} (${columns.map(definitionOf).join(', ')})`];
  if (columns.some(({ name }) => name.startsWith('_') && !findColumn(table, name))) {
    const fix = 'Rename it, or give the hub a schema of its own.';
    throw new Problem('wrong-state', `The warehouse has a table ${table.name} that the hub did not make. ${fix}`);
  }
  return columns.flatMap((wanted) => {
    const column = findColumn(table, wanted.name);
    const add = `ALTER TABLE ${table.sql} ADD COLUMN ${definitionOf(wanted)}`;
    if (!column) return [add];
    if (holds(column, wanted.type)) return [];
    let former = `_FORMER_${wanted.name}`;
    while (findColumn(table, former)) former += '_';
    return [`ALTER TABLE ${table.sql} RENAME COLUMN ${column.sql} TO ${quoted(former)}`, add];
  });
}
