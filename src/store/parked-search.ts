import { one, type Reader } from '../sql/database.ts';
import { allOf, inList, listed, type Sql, sql } from '../sql/sql.ts';
import { PAGE_LIMIT } from './message-pages.ts';
import type { Outbox } from './outboxes.ts';
import type { Parked } from './parked.ts';
import { decodeSeqs, seqsBetween } from './seq-ranges.ts';

export interface RowFilter {
  readonly outbox: number;
  readonly state: Parked['state'];
  readonly code?: string;
  readonly upTo?: number;
}

const matching = ({ outbox, state, code, upTo }: RowFilter): Sql =>
  allOf(
    sql`outbox = ${outbox} AND state = ${state}`,
    code !== undefined && sql`code = ${code}`,
    upTo !== undefined && sql`seq <= ${upTo}`,
  );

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

interface Cause {
  readonly code: string;
  readonly total: number;
  /** The seq of its oldest message. */
  readonly first: number;
}

/** It steps from code to code in the index. With a million rows, GROUP BY took four times as long. */
export async function countCauses(reader: Reader, outbox: number, state: Parked['state']): Promise<Cause[]> {
  const causes: Cause[] = [];
  for (;;) {
    const [next] = await reader.query<Omit<Cause, 'total'>>(sql`
      SELECT code, seq AS first FROM parked WHERE ${matching({ outbox, state })} AND code > ${causes.at(-1)?.code ?? ''}
      ORDER BY code, seq LIMIT 1`);
    if (!next) return causes;
    causes.push({ ...next, total: await countRows(reader, { outbox, state, code: next.code }) });
  }
}

/** Some seqs, and a pattern in lower case. */
interface Stretch {
  readonly outbox: number;
  readonly first: number;
  readonly last: number;
  readonly pattern: string;
}

/** The rows whose message or reason is LIKE the pattern. */
export function rowsLike(reader: Reader, { outbox, first, last, pattern }: Stretch): Promise<number[]> {
  return seqs(
    reader,
    sql`parked WHERE outbox = ${outbox} AND seq BETWEEN ${first} AND ${last}
        AND (lower(body) LIKE ${pattern} OR lower(reason) LIKE ${pattern})`,
  );
}

/** The messages on pages that are LIKE the pattern. */
export async function pagedLike(reader: Reader, { outbox, first, last, pattern }: Stretch): Promise<number[]> {
  const pages = await reader.query<{ first: number; last: number }>(sql`
    SELECT first_seq AS first, last_seq AS last FROM message_pages
    WHERE outbox = ${outbox} AND last_seq BETWEEN ${first} AND ${last + PAGE_LIMIT.count} AND lower(body) LIKE ${pattern}`);
  return pages.flatMap((page) => seqsBetween(page.first, page.last)).filter((seq) => seq >= first && seq <= last);
}

/** About how many bytes each of the messages has, without reading any. */
export async function weigh(reader: Reader, outbox: number, wanted: readonly number[]): Promise<Map<number, number>> {
  if (wanted.length === 0) return new Map();
  const rows = await reader.query<{ seq: number; bytes: number }>(sql`
    SELECT wanted AS seq, coalesce(
      (SELECT bytes FROM parked WHERE outbox = ${outbox} AND seq = wanted),
      (SELECT bytes / (last_seq - first_seq + 1) FROM message_pages
       WHERE outbox = ${outbox} AND last_seq >= wanted ORDER BY last_seq LIMIT 1), 0) AS bytes
    FROM ${listed(wanted)}`);
  return new Map(rows.map(({ seq, bytes }) => [seq, bytes]));
}

/** The untried row that is first in line, and the row whose retry is due first. */
export async function earliestDue(reader: Reader, outbox: number): Promise<number[]> {
  const first = (due: Sql): Promise<number[]> =>
    seqs(reader, sql`parked WHERE outbox = ${outbox} AND ${due} ORDER BY due, seq LIMIT 1`);
  return (await Promise.all([first(sql`due = 0`), first(sql`due > 0`)])).flat();
}

export function laneSeqs(reader: Reader, outbox: number, record: string): Promise<number[]> {
  return seqs(reader, sql`parked WHERE outbox = ${outbox} AND record = ${record} AND ended_at IS NULL`);
}

/** How many of the messages in the pages have no row, and so are in this state by their place beside the cursor. */
export async function countUnparked(
  reader: Reader,
  outbox: Outbox,
  state: 'pending' | 'delivered',
  upTo = outbox.lastSeq,
): Promise<number> {
  const { id, firstSeq, next } = outbox;
  const open = decodeSeqs(outbox.open).filter((seq) => seq <= upTo);
  const [from, to] = state === 'pending' ? [next, upTo] : [firstSeq, Math.min(next - 1, upTo)];
  const [inRange, inOpen] = await Promise.all([
    count(reader, sql`outbox = ${id} AND seq BETWEEN ${from} AND ${to}`),
    count(reader, sql`outbox = ${id} AND seq ${inList(open)}`),
  ]);
  const stillOpen = open.length - inOpen;
  return Math.max(0, to - from + 1) - inRange + (state === 'pending' ? stillOpen : -stillOpen);
}
