import type { Reader, Transaction } from '../sql/database.ts';
import { CLUSTERED, NAME, type Sql, sql } from '../sql/sql.ts';

export const SESSION_TABLES: readonly Sql[] = [
  sql`CREATE TABLE sessions (
    digest ${NAME} PRIMARY KEY, kind TEXT NOT NULL, subject TEXT NOT NULL, proof TEXT NOT NULL, parent ${NAME},
    expires_at BIGINT NOT NULL) ${CLUSTERED}`,
  sql`CREATE INDEX sessions_by_expiry ON sessions (expires_at)`,
  sql`CREATE INDEX sessions_by_parent ON sessions (parent) WHERE parent IS NOT NULL`,
];

/** Nothing in it can be used as a token, or to test a guess at a client's secret. */
export interface SessionRow {
  /** Of the token. */
  readonly digest: string;
  readonly kind: 'access' | 'refresh' | 'console' | 'callback';
  /** The name of a client, or of a callback session's destination. */
  readonly subject: string;
  /** Ties the token to the secret that the client had when it logged in. */
  readonly proof: string;
  /** The digest of the refresh token with which it is revoked. */
  readonly parent: string | null;
  readonly expiresAt: number;
}

export function addSession(tx: Transaction, { digest, kind, subject, proof, parent, expiresAt }: SessionRow): void {
  tx.run(sql`
    INSERT INTO sessions (digest, kind, subject, proof, parent, expires_at)
    VALUES (${digest}, ${kind}, ${subject}, ${proof}, ${parent}, ${expiresAt})`);
}

export async function findSession(reader: Reader, digest: string): Promise<SessionRow | undefined> {
  const [row] = await reader.query<SessionRow>(sql`
    SELECT digest, kind, subject, proof, parent, expires_at AS "expiresAt" FROM sessions WHERE digest = ${digest}`);
  return row;
}

export function extendSession(tx: Transaction, digest: string, expiresAt: number): void {
  tx.run(sql`UPDATE sessions SET expires_at = ${expiresAt} WHERE digest = ${digest} AND expires_at < ${expiresAt}`);
}

export function removeSession(tx: Transaction, digest: string): void {
  tx.run(sql`DELETE FROM sessions WHERE digest = ${digest}`);
  tx.run(sql`DELETE FROM sessions WHERE parent = ${digest}`);
}

export function trimSessions(tx: Transaction, now: number): void {
  tx.run(sql`DELETE FROM sessions WHERE expires_at <= ${now}`);
}
