import { one, type Reader, type Transaction } from '../sql/database.ts';
import { FOR_UPDATE, inList, NAME, type Sql, sql } from '../sql/sql.ts';
import { FINDING_COLUMNS, type Finding } from './findings.ts';

export const WAREHOUSE_TABLES: readonly Sql[] = [
  sql`CREATE TABLE warehouse_tasks (
    name ${NAME} PRIMARY KEY, asked BIGINT NOT NULL DEFAULT 0, answered BIGINT NOT NULL DEFAULT 0,
    ran_at BIGINT, error TEXT, body TEXT)`,
];

/** Recurring work in the warehouse, and how far it has come. */
export interface Task<Body = unknown> {
  /** Requests for it are numbered. This is the last that was made. */
  readonly asked: number;
  /** The last request that has been served. */
  readonly answered: number;
  readonly ranAt: number | null;
  readonly error: string | null;
  readonly body?: Body;
}

export const TASKS = {
  /** A round of the mirror over all its tables. */
  mirror: 'mirror',
  /** A request is for a full load. */
  mirrorOf: (object: string): string => `mirror ${object}`,
  findings: 'findings table',
  schedule: 'audit',
  /** Each audit makes a request, whose number it goes by. */
  auditOf: (object: string): string => `audit ${object}`,
} as const;

async function select<Body>(reader: Reader, name: string, lock: Sql): Promise<Task<Body>> {
  const [row] = await reader.query<Task<string | null>>(
    sql`SELECT asked, answered, ran_at AS "ranAt", error, body FROM warehouse_tasks WHERE name = ${name} ${lock}`,
  );
  return {
    asked: 0,
    answered: 0,
    ranAt: null,
    error: null,
    ...row,
    body: row?.body ? JSON.parse(row.body) : undefined,
  };
}

export function readTask<Body>(reader: Reader, name: string): Promise<Task<Body>> {
  return select(reader, name, sql``);
}

export function lockTask(tx: Transaction, name: string): Promise<Task> {
  return select(tx, name, FOR_UPDATE);
}

/** Gives the request's number. */
export async function askFor(tx: Transaction, name: string): Promise<number> {
  const row = await one<{ asked: number }>(
    tx,
    sql`INSERT INTO warehouse_tasks (name, asked) VALUES (${name}, 1)
        ON CONFLICT (name) DO UPDATE SET asked = warehouse_tasks.asked + 1 RETURNING asked`,
  );
  return row.asked;
}

/** Changes what is given, and leaves the rest. */
export function saveTask(tx: Transaction, name: string, changes: Partial<Omit<Task, 'asked'>>): void {
  const { answered = null, ranAt = null, error, body } = changes;
  tx.run(sql`INSERT INTO warehouse_tasks (name) VALUES (${name}) ON CONFLICT (name) DO NOTHING`);
  tx.run(sql`
    UPDATE warehouse_tasks SET answered = coalesce(${answered}, answered), ran_at = coalesce(${ranAt}, ran_at),
      error = ${error === undefined ? sql`error` : error}, body = coalesce(${JSON.stringify(body) ?? null}, body)
    WHERE name = ${name}`);
}

export interface RevisedFinding extends Finding {
  readonly revision: number;
}

/** The findings that have changed since the warehouse got them, after the one whose ID is `after`. */
export function uncopiedFindings(reader: Reader, after: string, limit: number): Promise<RevisedFinding[]> {
  return reader.query(sql`
    SELECT ${FINDING_COLUMNS}, revision FROM findings WHERE copied < revision AND id > ${after} ORDER BY id LIMIT ${limit}`);
}

export function markCopied(tx: Transaction, ids: readonly string[], revision: number): void {
  tx.run(sql`UPDATE findings SET copied = ${revision} WHERE id ${inList(ids)}`);
}

/** Says whether there may be more. */
export async function forgetCopies(tx: Transaction): Promise<boolean> {
  const rows = await tx.query(sql`
    UPDATE findings SET copied = 0 WHERE id IN (SELECT id FROM findings WHERE copied > 0 LIMIT 5000) RETURNING 1`);
  return rows.length > 0;
}

/** The bodies of the set-aside events that count towards a finding. */
export function setAsideFor(
  reader: Reader,
  identity: string,
  limit: number,
): Promise<{ replayId: number; body: string }[]> {
  return reader.query(sql`
    SELECT replay_id AS "replayId", body FROM set_aside WHERE finding = ${identity} ORDER BY replay_id LIMIT ${limit}`);
}
