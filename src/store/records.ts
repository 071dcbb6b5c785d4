import type { StoredRecord } from '../model/record.ts';
import { type Insert, insertEach, type Reader, type Transaction } from '../sql/database.ts';
import { lookUp, planned, type Sql, sql } from '../sql/sql.ts';

export type Records = Map<string, StoredRecord>;

const NEW_RECORDS: Insert = { table: 'records', columns: { channel: 'bigint', id: 'text', body: 'text' } };
const RECORDS: Insert = { ...NEW_RECORDS, onConflict: '(channel, id) DO UPDATE SET body = excluded.body' };

async function select(reader: Reader, statement: Sql): Promise<Records> {
  const rows = await reader.query<{ id: string; body: string }>(statement);
  return new Map(rows.map(({ id, body }) => [id, JSON.parse(body)]));
}

/** Those of the records that exist, deleted or not. */
export async function loadRecords(reader: Reader, channel: number, ids: readonly string[]): Promise<Records> {
  if (ids.length === 0) return new Map();
  // The hub's own IDs rise, so most new ones are past the last and need no search.
  const inRange = sql`wanted <= (SELECT id FROM records WHERE channel = ${channel} ORDER BY id DESC LIMIT 1)`;
  const found = lookUp('records', ids, sql`${inRange} AND channel = ${channel} AND id = wanted`);
  return select(reader, planned`SELECT id, body FROM ${found}`);
}

/** The next records in the order of their IDs, starting after `after`, which is empty for the first. */
export function recordsAfter(reader: Reader, channel: number, after: string, limit: number): Promise<Records> {
  return select(
    reader,
    sql`SELECT id, body FROM records WHERE channel = ${channel} AND id > ${after} ORDER BY id LIMIT ${limit}`,
  );
}

function writerTo(into: Insert): (tx: Transaction, channel: number, records: Iterable<[string, StoredRecord]>) => void {
  return (tx, channel, records) =>
    insertEach(tx, into, records, ([id, record]) => [channel, id, JSON.stringify(record)]);
}

export const saveRecords = writerTo(RECORDS);

/** For records that were not found under the channel's lock. It spares PostgreSQL a second search for each. */
export const addRecords = writerTo(NEW_RECORDS);
