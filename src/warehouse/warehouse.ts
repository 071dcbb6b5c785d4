import type { FieldTypeName } from '../model/field-types.ts';
import type { SizeLimit } from '../runtime/collections.ts';

/** Every value travels as text, so that no driver rounds a number or shifts a time. */
export type Row = readonly (string | null)[];

/** `datetime` has no time zone and is taken as UTC. `instant` has one. */
export type ColumnKind = 'text' | 'number' | 'float' | 'boolean' | 'date' | 'datetime' | 'instant' | 'other';

export interface DeclaredKey {
  readonly primary: boolean;
  readonly columns: readonly string[];
}

/** A table's exact names in the catalog. */
export interface TablePath {
  readonly database: string;
  readonly schema: string;
  readonly name: string;
}

/** All that differs between DuckDB's SQL and Snowflake's. The functions take and give SQL expressions. */
export interface WarehouseDialect {
  readonly types: Readonly<Record<FieldTypeName, string>>;
  /** How much waits for one merge, which may scan the whole table. */
  readonly fullStage: SizeLimit;
  /** The view that lists the columns of a database, or of the session's own. */
  columnsView(database: string | undefined): string;
  /** A query of `width` text columns over one parameter, which is a JSON array of rows. */
  rowsOfJson(width: number): string;
  /** `member` is a field's name, which needs no escaping. */
  jsonMember(json: string, member: string): string;
  /** The value with every digit. */
  text(value: string, kind: ColumnKind): string;
  /** Lowers each character by itself, as the stream's keys do. */
  lower(text: string): string;
  declaredKeys(session: Session, table: TablePath): Promise<DeclaredKey[]>;
}

/** One connection, with its own temporary tables and transaction. It runs one statement at a time. */
export interface Session {
  readonly dialect: WarehouseDialect;
  /** The rows of a result, a page at a time. A change gives one row, which starts with how many rows it changed. */
  pages(statement: string, params?: readonly string[]): AsyncGenerator<Row[]>;
  /** Runs statements that change a table in such a way that no other writer of the hub's comes between them. */
  writing<T>(work: () => Promise<T>): Promise<T>;
  /** Rolls back what is not committed. */
  close(): Promise<void>;
}

/** Whoever a session works for, such as a `Loop`. */
export interface Watcher {
  /** Cancels the session's statement. */
  readonly signal?: AbortSignal;
  /** Called all the while that a statement runs, since the statement has a deadline of its own. */
  progress?(): void;
}

/** Whatever fails in the warehouse is thrown as a `Problem` with the code `unavailable`. */
export interface Warehouse {
  connect(watcher?: Watcher): Promise<Session>;
  /** Cancels all statements. */
  close(): Promise<void>;
}

/** What a back end supplies. `pages` rejects soon after its signal aborts. */
export interface Connection extends Omit<Session, 'pages'> {
  pages(statement: string, params: readonly string[], signal: AbortSignal): AsyncGenerator<Row[]>;
}

export async function withSession<T>(
  warehouse: Warehouse,
  work: (session: Session) => Promise<T>,
  watcher?: Watcher,
): Promise<T> {
  const session = await warehouse.connect(watcher);
  try {
    return await work(session);
  } finally {
    await session.close();
  }
}

export async function query(session: Session, statement: string, params?: readonly string[]): Promise<Row[]> {
  const pages: Row[][] = [];
  for await (const page of session.pages(statement, params)) pages.push(page);
  return pages.flat();
}

/** The first value of a result: a count, or how many rows a statement changed. */
export async function queryNumber(session: Session, statement: string): Promise<number> {
  return Number((await query(session, statement))[0]?.[0] ?? 0);
}
