import type { Reader } from '../sql/database.ts';
import { lookUp, sql } from '../sql/sql.ts';

/** A place in the line of records that share a value. */
export interface Waiter {
  readonly since: number;
  readonly record: string;
}

export function waitersAfter(
  reader: Reader,
  finding: string,
  { since, record }: Waiter,
  limit: number,
): Promise<Waiter[]> {
  return reader.query(sql`
    SELECT since, record FROM key_waiters WHERE finding = ${finding} AND (since, record) > (${since}, ${record})
    ORDER BY since, record LIMIT ${limit}`);
}

export async function waitersForAll(reader: Reader, findings: readonly string[]): Promise<string[]> {
  if (findings.length === 0) return [];
  const rows = await reader.query<{ record: string }>(
    sql`SELECT record FROM ${lookUp('key_waiters', findings, sql`finding = wanted`)} ORDER BY since, record`,
  );
  return rows.map(({ record }) => record);
}
