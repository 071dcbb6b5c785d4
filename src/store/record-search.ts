import type { Reader } from '../sql/database.ts';
import { lookUp, sql } from '../sql/sql.ts';

/** A record may have a megabyte, so one that is larger than this comes without its body, to be read among fewer. */
const LARGEST_BODY = 8000;

export interface SizedRecord {
  readonly id: string;
  readonly bytes: number;
  readonly body: string | null;
}

const SIZED = sql`id, octet_length(body) AS bytes, CASE WHEN octet_length(body) <= ${LARGEST_BODY} THEN body END AS body`;

export async function sizedRecords(reader: Reader, channel: number, ids: readonly string[]): Promise<SizedRecord[]> {
  if (ids.length === 0) return [];
  return reader.query(sql`SELECT ${SIZED} FROM ${lookUp('records', ids, sql`channel = ${channel} AND id = wanted`)}`);
}

/** In the order of their IDs. */
export function sizedRecordsAfter(
  reader: Reader,
  channel: number,
  after: string,
  limit: number,
): Promise<SizedRecord[]> {
  return reader.query(
    sql`SELECT ${SIZED} FROM records WHERE channel = ${channel} AND id > ${after} ORDER BY id LIMIT ${limit}`,
  );
}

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
