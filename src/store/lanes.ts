import type { SizeLimit } from '../runtime/collections.ts';
import { one, type Reader, type Transaction } from '../sql/database.ts';
import { inList, listed, lookUp, planned, type Sql, sql } from '../sql/sql.ts';
import { type Parked, selectParked } from './parked.ts';

// A record's lane is its waiting rows in `parked`, in order of seq. Callers that write hold the outbox's lock.
// `seq + 0` and `state || ''` keep a planner that has no statistics from choosing that column's index.

const inLane = (outbox: number): Sql => sql`outbox = ${outbox} AND record = wanted AND ended_at IS NULL`;
const firstInLane = (outbox: number): Sql => sql`(SELECT min(seq) FROM parked WHERE ${inLane(outbox)})`;
const blockers = (outbox: number): Sql => sql`outbox = ${outbox} AND record = wanted AND state IN ('dead', 'held')`;
const firstBlocker = (outbox: number): Sql => sql`(SELECT min(seq) FROM parked WHERE ${blockers(outbox)})`;

/** Whether anything in `parked` bears on the messages from `seq` on. If not, the dispatcher need not look there. */
export async function hasTrouble(reader: Reader, outbox: number, seq: number): Promise<boolean> {
  const { found } = await one<{ found: number | null }>(
    reader,
    planned`SELECT coalesce(
          (SELECT 1 FROM parked WHERE outbox = ${outbox} AND record >= '' AND ended_at IS NULL ORDER BY record LIMIT 1),
          (SELECT 1 FROM parked WHERE outbox = ${outbox} AND seq >= ${seq} ORDER BY seq LIMIT 1)) AS found`,
  );
  return found !== null;
}

export interface LaneStart {
  readonly record: string;
  readonly first: number;
  /** The first message that is dead or held. */
  readonly blocker: number | null;
}

/** How each lane starts, for those of the records that have one. */
export async function laneStarts(
  reader: Reader,
  outbox: number,
  records: readonly string[],
): Promise<Map<string, LaneStart>> {
  if (records.length === 0) return new Map();
  const rows = await reader.query<LaneStart>(sql`
    SELECT wanted AS record, ${firstInLane(outbox)} AS first, ${firstBlocker(outbox)} AS blocker
    FROM ${listed(records)} WHERE ${firstInLane(outbox)} IS NOT NULL`);
  return new Map(rows.map((row) => [row.record, row]));
}

export function loadLanes(reader: Reader, outbox: number, records: readonly string[]): Promise<Parked[]> {
  return selectParked(reader, sql`${lookUp('parked', records, inLane(outbox))} ORDER BY seq`);
}

/** The oldest held message of each of the records that has one. */
export function firstsHeld(reader: Reader, outbox: number, records: readonly string[]): Promise<Parked[]> {
  const first = sql`(SELECT min(seq) FROM parked WHERE ${blockers(outbox)} AND state || '' = 'held')`;
  return selectParked(reader, lookUp('parked', records, sql`outbox = ${outbox} AND seq = ${first}`));
}

function updateFirsts(
  tx: Transaction,
  outbox: number,
  records: readonly string[],
  assignment: Sql,
  condition: Sql,
): void {
  if (records.length === 0) return;
  tx.run(sql`
    UPDATE parked SET ${assignment} WHERE outbox = ${outbox} AND seq IN (
      SELECT seq FROM ${lookUp('parked', records, sql`outbox = ${outbox} AND seq = ${firstInLane(outbox)}`)}
      WHERE ${condition})`);
}

/** Makes each lane's first message due, if it is pending and has no time yet. Call it when a lane's start may have moved. */
export function promote(tx: Transaction, outbox: number, records: readonly string[]): void {
  updateFirsts(tx, outbox, records, sql`due = 0`, sql`due + 0 IS NULL AND state || '' = 'pending'`);
}

/** Takes the due time and the deadline from each lane's first message. Call it before an earlier one joins the lane. */
export function demote(tx: Transaction, outbox: number, records: readonly string[]): void {
  updateFirsts(tx, outbox, records, sql`due = NULL, first_failed = NULL`, sql`due + 0 IS NOT NULL`);
}

/** Puts right which messages are `behind`, and promotes. Call it when a message starts or stops being dead or held. */
export function restack(tx: Transaction, outbox: number, records: readonly string[]): void {
  if (records.length === 0) return;
  tx.run(sql`
    UPDATE parked SET state = CASE state WHEN 'pending' THEN 'behind' ELSE 'pending' END, due = NULL
    WHERE outbox = ${outbox} AND seq IN (
      SELECT seq FROM ${lookUp('parked', records, inLane(outbox))}
      WHERE state || '' = CASE WHEN seq > ${firstBlocker(outbox)} THEN 'pending' ELSE 'behind' END)`);
  promote(tx, outbox, records);
}

export interface DueQuery {
  readonly outbox: number;
  /** The dispatcher's cursor. A row past it may have an earlier message of its record still unread. */
  readonly next: number;
  /** Records that have a message in the dispatcher's hands. */
  readonly busy: readonly string[];
}

/**
 * Order rests on this condition alone: only the first of a lane is ever sent. Outside a CASE, PostgreSQL expects no row
 * to meet it, and so tests and sorts them all, where it could stop at the first few in the index.
 */
const sendable = ({ outbox, next, busy }: DueQuery): Sql => sql`
  outbox = ${outbox} AND due IS NOT NULL AND CASE WHEN seq < ${next} AND NOT (record ${inList(busy)})
    AND seq = (SELECT min(seq) FROM parked lane
               WHERE lane.outbox = ${outbox} AND lane.record = parked.record AND lane.ended_at IS NULL)
  THEN 1 END IS NOT NULL`;

export function dueMessages(reader: Reader, query: DueQuery, now: number, limit: SizeLimit): Promise<Parked[]> {
  return selectParked(
    reader,
    sql`parked WHERE outbox = ${query.outbox} AND seq IN (
          SELECT seq FROM (
            SELECT seq, sum(bytes) OVER (ORDER BY due, seq) - bytes AS before FROM (
              SELECT seq, due, bytes FROM parked WHERE ${sendable(query)} AND due <= ${now}
              ORDER BY due, seq LIMIT ${limit.count}) earliest) sizes
          WHERE before <= ${limit.bytes})
        ORDER BY due + 0, seq`,
  );
}

export async function nextDue(reader: Reader, query: DueQuery, now: number): Promise<number | undefined> {
  const [row] = await reader.query<{ due: number }>(
    sql`SELECT due FROM parked WHERE ${sendable(query)} AND due > ${now} ORDER BY due LIMIT 1`,
  );
  return row?.due;
}

/** The next messages that are held, after a seq. */
export function heldRecords(reader: Reader, outbox: number, after: number): Promise<{ seq: number; record: string }[]> {
  return reader.query(sql`
    SELECT seq, record FROM parked WHERE outbox = ${outbox} AND state = 'held' AND seq > ${after} ORDER BY seq LIMIT 1000`);
}
