import type { WarehouseSettings } from '../config/sections/warehouse.ts';
import type { Channel, Field } from '../model/channel.ts';
import { readValue } from '../model/field-types.ts';
import { Problem } from '../model/problem.ts';
import type { RecordState } from '../model/record.ts';
import { InvalidValue, type Value } from '../model/values.ts';
import { canonicalText, isLive, isMirror, OWN, operandOf } from './row-values.ts';
import { type Column, findColumn, findTable, requireColumn, requireTable, type Table } from './table.ts';
import type { Row, Session, Warehouse, Watcher } from './warehouse.ts';

/** A field is unknown if the table has no column for it, if the mirror did not know it, or if it is the `problem`. */
export interface TableRow extends RecordState {
  /** The value in the column Id. */
  readonly id: string | null;
  /** Names a value that does not fit its field. */
  readonly problem?: string;
}

export interface WarehouseAccess {
  readonly warehouse?: Warehouse;
  readonly config: { readonly warehouse?: WarehouseSettings };
}

export function requireWarehouse({ warehouse, config }: WarehouseAccess): [Warehouse, WarehouseSettings] {
  if (warehouse && config.warehouse) return [warehouse, config.warehouse];
  throw new Problem('wrong-state', 'The config has no warehouse. Add one, such as warehouse: { type: duckdb }.');
}

async function deletedColumn(session: Session, settings: WarehouseSettings, table: Table): Promise<string | undefined> {
  for (const { name, deleted } of settings.audit.tables) {
    if (deleted && (await findTable(session, name))?.sql === table.sql) return deleted;
  }
  return undefined;
}

function rowOf(channel: Channel, read: readonly { field: Field; column: Column }[], row: Row): TableRow {
  const [id = null, unknownList, ...cells] = row;
  const unknown = unknownList?.split(',');
  const fields: Record<string, Value> = {};
  let known = 0;
  let problem: string | undefined;
  read.forEach(({ field, column }, index) => {
    if (unknown?.includes(column.name)) return;
    try {
      fields[field.name] = readValue(field.type, canonicalText(column.kind, cells[index] ?? null));
      known++;
    } catch (error) {
      if (!(error instanceof InvalidValue)) throw error;
      problem ??= `${column.name} ${error.message}`;
    }
  });
  return { id: id || null, fields, ...(known < channel.fields.all.length && { incomplete: true }), problem };
}

/**
 * The rows of a table or a view that are not marked deleted, as records of a channel, a page at a time and in the
 * order of their IDs. Columns meet fields by name. The session ends when the loop over the pages does.
 */
export async function* readTable(
  hub: WarehouseAccess,
  name: string,
  channel: Channel,
  watcher?: Watcher,
): AsyncGenerator<TableRow[]> {
  const [warehouse, settings] = requireWarehouse(hub);
  const session = await warehouse.connect(watcher);
  try {
    const { dialect } = session;
    const table = await requireTable(session, name);
    const read = channel.fields.all.flatMap((field) => {
      const column = findColumn(table, field.name);
      return column ? [{ field, column }] : [];
    });
    const id = findColumn(table, 'Id');
    if (!id && read.length === 0) {
      throw new Problem('invalid-request', `No column of ${table.name} is named as a field of ${channel.name}.`);
    }
    const textOf = (column: Column): string => {
      const { sql, kind } = operandOf(dialect, table, column);
      return dialect.text(sql, kind);
    };
    const mirror = isMirror(table);
    const values = [
      id ? textOf(id) : 'NULL',
      mirror ? requireColumn(table, OWN.unknown).sql : 'NULL',
      ...read.map(({ column }) => textOf(column)),
    ];
    const newestFirst = mirror ? `, ${requireColumn(table, OWN.version).sql} DESC NULLS LAST` : '';
    const statement = `SELECT ${values.join(', ')} FROM ${table.sql}
      WHERE ${isLive(table, await deletedColumn(session, settings, table))} ${id ? `ORDER BY 1${newestFirst}` : ''}`;
    for await (const page of session.pages(statement)) yield page.map((row) => rowOf(channel, read, row));
  } finally {
    await session.close();
  }
}
