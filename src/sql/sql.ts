export type Param = string | number | null;
export type List = readonly string[] | readonly number[];

/** All that differs between SQLite and PostgreSQL. */
export interface Dialect {
  placeholder(position: number): string;
  /** A list as one parameter. */
  list(values: List): unknown;
  inList(values: List): Sql;
  /** A table whose one column, `wanted`, has the values. */
  listed(values: List): Sql;
  /** A FROM clause with the rows of `table` that meet `condition` for each `wanted` value, found by index. */
  lookUp(table: Sql, values: List, condition: Sql): Sql;
  /** A table whose column `value` has the elements of a JSON array. */
  elementsOf(text: Sql): Sql;
  readonly forUpdate: Sql;
  readonly skipLocked: Sql;
  readonly forShare: Sql;
  /** Takes the lock that lets one node at a time change the schema or register names. */
  readonly lockSetup: Sql;
  /** The database's own clock in epoch milliseconds, which all nodes share. */
  readonly now: Sql;
  /** The type of text that is compared byte by byte. */
  readonly name: Sql;
  /** Ends CREATE TABLE for a table best stored in the order of its primary key. */
  readonly clustered: Sql;
}

type Part = Param | List | Sql | ((dialect: Dialect) => Sql);

/** A statement or a piece of one. Values become parameters, never text. */
export class Sql {
  constructor(
    private readonly strings: readonly string[],
    private readonly parts: readonly Part[] = [],
    readonly keepsPlan = false,
  ) {}

  render(dialect: Dialect, params: unknown[] = []): { text: string; params: unknown[] } {
    let text = this.strings[0] as string;
    this.parts.forEach((part, index) => {
      const piece = typeof part === 'function' ? part(dialect) : part;
      if (piece instanceof Sql) text += piece.render(dialect, params).text;
      else text += dialect.placeholder(params.push(Array.isArray(piece) ? dialect.list(piece) : piece));
      text += this.strings[index + 1];
    });
    return { text, params };
  }
}

export function sql(strings: TemplateStringsArray, ...parts: Part[]): Sql {
  return new Sql(strings, parts);
}

/**
 * A statement of every run or step, which PostgreSQL takes longer to plan than to carry out. The plan is made once, perhaps
 * while the tables are empty, so the statement must leave it no poor index to choose.
 */
export function planned(strings: TemplateStringsArray, ...parts: Part[]): Sql {
  return new Sql(strings, parts, true);
}

/** Text that goes into the statement as it is. Never give it outside input. */
export function raw(text: string): Sql {
  return new Sql([text]);
}

/** The conditions that are present, joined by AND. */
export function allOf(...conditions: (Sql | false | undefined)[]): Sql {
  return conditions.reduce<Sql>((all, condition) => (condition ? sql`${all} AND ${condition}` : all), sql`1 = 1`);
}

export function inList(values: List): Sql {
  return sql`${(dialect) => dialect.inList(values)}`;
}

export function listed(values: List): Sql {
  return sql`${(dialect) => dialect.listed(values)}`;
}

export function lookUp(table: string, values: List, condition: Sql): Sql {
  // An empty list has no type to compare a column with.
  if (values.length === 0) return sql`(SELECT *, '' AS wanted FROM ${raw(table)} WHERE 1 = 0) ${raw(table)}`;
  return sql`${(dialect) => dialect.lookUp(raw(table), values, condition)}`;
}

export function elementsOf(text: Sql): Sql {
  return sql`${(dialect) => dialect.elementsOf(text)}`;
}

export const FOR_UPDATE = sql`${(dialect) => dialect.forUpdate}`;
export const SKIP_LOCKED = sql`${(dialect) => dialect.skipLocked}`;
export const FOR_SHARE = sql`${(dialect) => dialect.forShare}`;
export const LOCK_SETUP = sql`${(dialect) => dialect.lockSetup}`;
export const NOW = sql`${(dialect) => dialect.now}`;
export const NAME = sql`${(dialect) => dialect.name}`;
export const CLUSTERED = sql`${(dialect) => dialect.clustered}`;
