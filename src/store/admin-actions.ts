import type { Reader, Transaction } from '../sql/database.ts';
import { allOf, NAME, type Sql, sql } from '../sql/sql.ts';

export const ADMIN_ACTION_TABLES: readonly Sql[] = [
  sql`CREATE TABLE admin_actions (
    id ${NAME} PRIMARY KEY, at BIGINT NOT NULL, client TEXT NOT NULL, address TEXT NOT NULL,
    action TEXT NOT NULL, input TEXT NOT NULL, outcome TEXT)`,
];

interface AdminAction {
  /** Rises with time. */
  readonly id: string;
  readonly at: number;
  readonly client: string;
  readonly address: string;
  readonly action: string;
  /** JSON. */
  readonly input: string;
  /** Null while it runs, or if the hub died meanwhile. */
  readonly outcome: string | null;
}

export function beginAction(
  tx: Transaction,
  { id, at, client, address, action, input }: Omit<AdminAction, 'outcome'>,
): void {
  tx.run(sql`INSERT INTO admin_actions (id, at, client, address, action, input)
             VALUES (${id}, ${at}, ${client}, ${address}, ${action}, ${input})`);
}

export function endAction(tx: Transaction, id: string, outcome: string): void {
  tx.run(sql`UPDATE admin_actions SET outcome = ${outcome} WHERE id = ${id}`);
}

/** Newest first, going back from the one whose ID is `after`. */
export function listActions(reader: Reader, after: string | undefined, limit: number): Promise<AdminAction[]> {
  return reader.query(sql`
    SELECT id, at, client, address, action, input, outcome FROM admin_actions
    WHERE ${allOf(after !== undefined && sql`id < ${after}`)} ORDER BY id DESC LIMIT ${limit}`);
}
