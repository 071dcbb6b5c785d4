import type { TableKey } from '../config/sections/warehouse.ts';
import { canonicalText, isLive, type Operand, operandOf } from './row-values.ts';
import { type Column, requireColumn, type Table } from './table.ts';
import type { Row, WarehouseDialect } from './warehouse.ts';

/** One key of one table as SQL. A value means here what it means to the stream's `keyValue`. */
export class KeyQuery {
  readonly columns: readonly Column[];
  /** What is compared of each column. */
  readonly parts: readonly Operand[];
  /** The names that the parts have in `groups`. */
  readonly names: readonly string[];
  readonly live: string;

  constructor(
    readonly dialect: WarehouseDialect,
    readonly table: Table,
    readonly key: TableKey,
    deleted?: string,
  ) {
    this.columns = key.fields.map((field) => requireColumn(table, field));
    this.parts = this.columns.map((column) => {
      const operand = operandOf(dialect, table, column);
      if (column.kind !== 'text') return operand;
      // Left to itself, DuckDB would trim Unicode's other spaces too.
      const trimmed = key.trim ? `TRIM(${operand.sql}, ' ')` : operand.sql;
      return { kind: 'text', sql: key.ignoreCase ? dialect.lower(trimmed) : trimmed };
    });
    this.names = this.parts.map((_, index) => `_POSTRIDER_KEY_${index + 1}`);
    this.live = isLive(table, deleted);
  }

  /** Each value as its parts' texts and then its count of rows. The rows with a null key come as one row of nulls. */
  get duplicates(): string {
    const nulled = this.names.map((name) => `CASE WHEN ${this.isNull} THEN NULL ELSE ${name} END`);
    const texts = this.parts.map(({ kind }, index) => this.dialect.text(`V${index}`, kind));
    return `SELECT ${texts.join(', ')}, SUM(N) FROM (
      SELECT ${nulled.map((value, index) => `${value} AS V${index}`).join(', ')}, _POSTRIDER_ROWS AS N
      FROM (${this.groups((isNull) => `COUNT(*) > 1 OR ${isNull}`)}) AS g
    ) AS v GROUP BY ${nulled.map((_, index) => `V${index}`).join(', ')}`;
  }

  /** A FROM clause with the live rows whose value another has too. Their parts are there under `names`. */
  get clashes(): string {
    return `${this.table.sql} JOIN (
  ${this.groups((isNull) => `COUNT(*) > 1 AND NOT (${isNull})`)}
) AS d ON ${this.matchesNames}
WHERE ${this.live}`;
  }

  get matchesNames(): string {
    return this.parts.map(({ sql }, index) => `${sql} = ${this.names[index]}`).join(' AND ');
  }

  /** The parts as text, as in `duplicates`. */
  get texts(): string[] {
    return this.parts.map(({ sql, kind }) => this.dialect.text(sql, kind));
  }

  /** A finding's value, from a row that starts with the parts' texts. A null key has none. */
  valueOf(row: Row): string | undefined {
    if (row[0] === null) return undefined;
    const parts = this.columns.map(({ kind }, index) => canonicalText(kind, row[index] ?? null) as string);
    return parts.length === 1 ? parts[0] : JSON.stringify(parts);
  }

  /** Null keys are told apart after the grouping, where it costs nothing for each row. */
  private groups(having: (isNull: string) => string): string {
    const values = this.parts.map(({ sql }, index) => `${sql} AS ${this.names[index]}`);
    const names = this.names.join(', ');
    return `SELECT ${names}, COUNT(*) AS _POSTRIDER_ROWS
  FROM (SELECT ${values.join(', ')} FROM ${this.table.sql} WHERE ${this.live}) AS k
  GROUP BY ${names} HAVING ${having(this.isNull)}`;
  }

  private get isNull(): string {
    const tests = this.names.map((name, index) =>
      this.parts[index]?.kind === 'text' ? `COALESCE(${name}, '') = ''` : `${name} IS NULL`,
    );
    return tests.join(' OR ');
  }
}
