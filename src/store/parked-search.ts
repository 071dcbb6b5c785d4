import { one, type Reader } from '../sql/database.ts';
import { allOf, inList, type Sql, sql } from '../sql/sql.ts';
import type { Outbox } from './outboxes.ts';
import type { Parked } from './parked.ts';
import { decodeSeqs } from './seq-ranges.ts';

export interface RowFilter {
  readonly outbox: number;
  readonly state: Parked['state'];
  readonly code?: string;
}

const matching = ({ outbox, state, code }: RowFilter): Sql =>
  allOf(sql`outbox = ${outbox} AND state = ${state}`, code !== undefined && sql`code = ${code}`);

async function count(reader: Reader, condition: Sql): Promise<number> {
  return (await one<{ total: number }>(reader, sql`SELECT count(*) AS total FROM parked WHERE ${condition}`)).total;
}

async function seqs(reader: Reader, from: Sql): Promise<number[]> {
  return (await reader.query<{ seq: number }>(sql`SELECT seq FROM ${from}`)).map((row) => row.seq);
}

export function countRows(reader: Reader, filter: RowFilter): Promise<number> {
  return count(reader, matching(filter));
}

export function rowSeqs(reader: Reader, filter: RowFilter, after: number, limit: number): Promise<number[]> {
  return seqs(reader, sql`parked WHERE ${matching(filter)} AND seq > ${after} ORDER BY state, seq LIMIT ${limit}`);
}

export function laneSeqs(reader: Reader, outbox: number, record: string): Promise<number[]> {
  return seqs(reader, sql`parked WHERE outbox = ${outbox} AND record = ${record} AND ended_at IS NULL`);
}

/** How many of the messages in the pages have no row, on either side of the cursor. */
export async function countUnparked(reader: Reader, outbox: Outbox): Promise<{ pending: number; delivered: number }> {
  const { id, firstSeq, lastSeq, next } = outbox;
  const open = decodeSeqs(outbox.open);
  const [behindCursor, inOpen, pastCursor] = await Promise.all([
    count(reader, sql`outbox = ${id} AND seq >= ${firstSeq} AND seq < ${next}`),
    count(reader, sql`outbox = ${id} AND seq ${inList(open)}`),
    count(reader, sql`outbox = ${id} AND seq >= ${next}`),
  ]);
  const stillOpen = open.length - inOpen;
  return {
    pending: stillOpen + (lastSeq - next + 1 - pastCursor),
    delivered: next - firstSeq - behindCursor - stillOpen,
  };
}
