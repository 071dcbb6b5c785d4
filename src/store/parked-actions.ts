import type { Transaction } from '../sql/database.ts';
import { lookUp, type Sql, sql } from '../sql/sql.ts';

// What admins do to rows. Each gives the record of every row that it changed, for the caller to restack.

async function update(tx: Transaction, outbox: number, assignments: Sql, condition: Sql): Promise<string[]> {
  const rows = await tx.query<{ record: string }>(
    sql`UPDATE parked SET ${assignments} WHERE outbox = ${outbox} AND ${condition} RETURNING record`,
  );
  return rows.map((row) => row.record);
}

/** The condition goes in a subquery. Beside the seqs, it makes SQLite walk the whole outbox by an index that covers it. */
const among = (outbox: number, seqs: readonly number[], condition: Sql): Sql => sql`seq IN (
  SELECT seq FROM ${lookUp('parked', seqs, sql`outbox = ${outbox} AND seq = wanted`)} WHERE ${condition})`;

const inState = (state: string): Sql => sql`state || '' = ${state}`;

export interface Unblocked {
  readonly record: string;
  /** Most rows are alone in their lane. Those are due already, and need no restack. */
  readonly due: 0 | null;
}

function unblock(tx: Transaction, outbox: number, assignments: Sql, condition: Sql): Promise<Unblocked[]> {
  const company = sql`
    SELECT 1 FROM parked lane
    WHERE lane.outbox = ${outbox} AND lane.record = parked.record AND lane.ended_at IS NULL AND lane.seq + 0 <> parked.seq`;
  return tx.query(sql`
    UPDATE parked SET state = 'pending', ${assignments}, due = CASE WHEN NOT EXISTS (${company}) THEN 0 END
    WHERE outbox = ${outbox} AND ${condition} RETURNING record, due`);
}

/** The messages start their schedule and their deadline again. */
export function requeueRows(tx: Transaction, outbox: number, seqs: readonly number[]): Promise<Unblocked[]> {
  return unblock(tx, outbox, sql`failures = 0, first_failed = NULL, refused = 0`, among(outbox, seqs, inState('dead')));
}

export function releaseRows(tx: Transaction, outbox: number, seqs: readonly number[]): Promise<Unblocked[]> {
  return unblock(tx, outbox, sql`code = NULL, reason = NULL`, among(outbox, seqs, inState('held')));
}

export function hurryRows(tx: Transaction, outbox: number, seqs: readonly number[], now: number): Promise<string[]> {
  return update(tx, outbox, sql`due = ${now}`, among(outbox, seqs, sql`${inState('pending')} AND due + 0 > ${now}`));
}

const discarded = (now: number): Sql => sql`state = 'discarded', due = NULL, ended_at = ${now}`;

export function discardRows(tx: Transaction, outbox: number, seqs: readonly number[], now: number): Promise<string[]> {
  return update(tx, outbox, discarded(now), among(outbox, seqs, sql`ended_at + 0 IS NULL`));
}

/** Discards these records' messages, up to a seq, that are held or wait behind another. */
export function discardHeld(
  tx: Transaction,
  outbox: number,
  records: readonly string[],
  upTo: number,
  now: number,
): Promise<string[]> {
  const lanes = lookUp('parked', records, sql`outbox = ${outbox} AND record = wanted AND ended_at IS NULL`);
  return update(
    tx,
    outbox,
    discarded(now),
    sql`seq IN (SELECT seq FROM ${lanes} WHERE state || '' IN ('held', 'behind') AND seq + 0 <= ${upTo})`,
  );
}
