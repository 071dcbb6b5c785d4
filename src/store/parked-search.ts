import type { Message } from '../model/message.ts';
import { one, type Reader } from '../sql/database.ts';
import { allOf, inList, type Sql, sql } from '../sql/sql.ts';
import { PAGE_LIMIT } from './message-pages.ts';
import type { Outbox } from './outboxes.ts';
import { type Parked, selectParked } from './parked.ts';
import { decodeSeqs } from './seq-ranges.ts';

interface RowFilter {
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

export interface Cause {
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

/** Rows from seq `from` to `to` whose message or reason, in lower case, is LIKE the pattern. */
export function rowsLike(
  reader: Reader,
  filter: RowFilter,
  pattern: string,
  from: number,
  to: number,
): Promise<Parked[]> {
  return selectParked(
    reader,
    sql`parked WHERE ${matching(filter)} AND seq BETWEEN ${from} AND ${to}
        AND (lower(body) LIKE ${pattern} OR lower(reason) LIKE ${pattern})`,
  );
}

/** The messages from seq `from` to `to` on those pages that, in lower case, are LIKE the pattern. */
export async function pagedLike(
  reader: Reader,
  outbox: number,
  pattern: string,
  from: number,
  to: number,
): Promise<Message[]> {
  const pages = await reader.query<{ body: string }>(sql`
    SELECT body FROM message_pages
    WHERE outbox = ${outbox} AND last_seq BETWEEN ${from} AND ${to + PAGE_LIMIT.count} AND lower(body) LIKE ${pattern}`);
  return pages.flatMap(({ body }): Message[] => JSON.parse(body)).filter(({ seq }) => seq >= from && seq <= to);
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
export async function countUnparked(reader: Reader, outbox: Outbox, state: 'pending' | 'delivered'): Promise<number> {
  const { id, firstSeq, lastSeq, next } = outbox;
  const open = decodeSeqs(outbox.open);
  const [from, to] = state === 'pending' ? [next, lastSeq] : [firstSeq, next - 1];
  const [inRange, inOpen] = await Promise.all([
    count(reader, sql`outbox = ${id} AND seq BETWEEN ${from} AND ${to}`),
    count(reader, sql`outbox = ${id} AND seq ${inList(open)}`),
  ]);
  const stillOpen = open.length - inOpen;
  return to - from + 1 - inRange + (state === 'pending' ? stillOpen : -stillOpen);
}
