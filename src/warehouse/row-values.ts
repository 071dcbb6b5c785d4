import { type FieldTypeName, readValue } from '../model/field-types.ts';
import { InvalidValue } from '../model/values.ts';
import { type Column, findColumn, requireColumn, type Table } from './table.ts';
import type { ColumnKind, Row, WarehouseDialect } from './warehouse.ts';

/** The columns that a mirrored table has besides the fields, whose names never start with an underscore. */
export const OWN = {
  id: 'ID',
  version: '_VERSION',
  deleted: '_DELETED',
  /** The fields of an incomplete record whose values the hub has not been told, between commas. */
  unknown: '_UNKNOWN',
  /** A JSON object with the values that their columns cannot hold exactly. */
  exact: '_EXACT',
} as const;

/** An SQL expression. */
export type Operand = Pick<Column, 'sql' | 'kind'>;

export function isMirror(table: Table): boolean {
  return Object.values(OWN).every((name) => findColumn(table, name));
}

/** A column's value, which in a mirrored table may be among the exact ones. */
export function operandOf(dialect: WarehouseDialect, table: Table, column: Column): Operand {
  if (column.kind === 'text' || !/^[A-Z]\w*$/.test(column.name) || !isMirror(table)) return column;
  const exact = dialect.jsonMember(requireColumn(table, OWN.exact).sql, column.name);
  return { kind: 'text', sql: `COALESCE(${exact}, ${dialect.text(column.sql, column.kind)})` };
}

/** The condition that a row is not marked deleted, by the named column or else by the mirror's. */
export function isLive(table: Table, deleted?: string): string {
  const mark = deleted === undefined ? findColumn(table, OWN.deleted) : requireColumn(table, deleted);
  if (!mark) return 'TRUE';
  if (mark.kind === 'boolean') return `NOT COALESCE(${mark.sql}, FALSE)`;
  if (mark.kind === 'number' || mark.kind === 'float') return `COALESCE(${mark.sql}, 0) = 0`;
  if (mark.kind === 'text') return `LOWER(COALESCE(${mark.sql}, '')) IN ('', 'false', 'f', 'no', 'n', '0')`;
  return `${mark.sql} IS NULL`;
}

const TYPES: Partial<Record<ColumnKind, FieldTypeName>> = {
  number: 'number',
  float: 'number',
  datetime: 'datetime',
  instant: 'datetime',
};

/** Spells a column's value as the hub does, whichever warehouse it came from. */
export function canonicalText(kind: ColumnKind, text: string | null): string | null {
  const type = TYPES[kind];
  if (text === null || !type) return text;
  try {
    return String(readValue(type, type === 'datetime' && /:\d\d(\.\d+)?$/.test(text) ? `${text}Z` : text));
  } catch (error) {
    // Such as infinity, or a year before the first.
    if (error instanceof InvalidValue) return text;
    throw error;
  }
}

export function textsOf(dialect: WarehouseDialect, columns: readonly Operand[]): string {
  return columns.map(({ sql, kind }) => dialect.text(sql, kind)).join(', ');
}

/** A row that starts with the columns' texts, by their names. */
export function valuesOf(columns: readonly Column[], row: Row): Record<string, string | null> {
  return Object.fromEntries(columns.map(({ name, kind }, index) => [name, canonicalText(kind, row[index] ?? null)]));
}
