import { one, type Reader, type Transaction } from '../sql/database.ts';
import { type Sql, sql } from '../sql/sql.ts';

// A failed probe counts as a try for all that is waiting. So that it costs nothing per message, it leaves one mark:
// every message up to `last_seq` had failed by `at`. Times here are the outbox's active time.

const CHUNK = 2000;

export function markOutage(tx: Transaction, outbox: number, lastSeq: number, at: number): void {
  tx.run(
    sql`INSERT INTO outage_marks (outbox, last_seq, at) VALUES (${outbox}, ${lastSeq}, ${at}) ON CONFLICT DO NOTHING`,
  );
}

/** When the outage first counted against a message, if it has. */
export async function firstMarked(reader: Reader, outbox: number, seq: number): Promise<number | undefined> {
  const [mark] = await reader.query<{ at: number }>(
    sql`SELECT at FROM outage_marks WHERE outbox = ${outbox} AND last_seq >= ${seq} ORDER BY last_seq LIMIT 1`,
  );
  return mark?.at;
}

/** The last message that the outage had counted against by `cutoff`, or 0. */
export async function lastMarkedBy(tx: Transaction, outbox: number, cutoff: number): Promise<number> {
  const { seq } = await one<{ seq: number }>(
    tx,
    sql`SELECT coalesce(max(last_seq), 0) AS seq FROM outage_marks WHERE outbox = ${outbox} AND at <= ${cutoff}`,
  );
  tx.run(sql`DELETE FROM outage_marks WHERE outbox = ${outbox} AND last_seq < ${seq}`);
  return seq;
}

/** `due <> -1` is `due IS NOT NULL` in a form that keeps SQLite from walking the index of all that is due. */
async function updateChunk(tx: Transaction, outbox: number, assignments: Sql, condition: Sql): Promise<string[]> {
  const rows = await tx.query<{ record: string }>(sql`
    UPDATE parked SET ${assignments} WHERE outbox = ${outbox} AND seq IN (
      SELECT seq FROM parked WHERE outbox = ${outbox} AND due <> -1 AND ${condition}
      ORDER BY first_failed LIMIT ${CHUNK})
    RETURNING record`);
  return rows.map((row) => row.record);
}

/** Starts the deadline of some parked messages that have none running. Gives their records. */
export function startDeadlines(tx: Transaction, outbox: number, at: number): Promise<string[]> {
  return updateChunk(tx, outbox, sql`first_failed = ${at}`, sql`first_failed IS NULL`);
}

/** Makes dead some parked messages that first failed by `cutoff`. Gives their records. */
export function expireParked(
  tx: Transaction,
  outbox: number,
  cutoff: number,
  { code, reason }: { code: string; reason: string },
): Promise<string[]> {
  const assignments = sql`state = 'dead', due = NULL, code = ${code}, reason = ${reason}`;
  return updateChunk(tx, outbox, assignments, sql`first_failed <= ${cutoff}`);
}

/** Makes due at once what failed only through the outage. `now` is the real time. */
export function endOutage(tx: Transaction, outbox: number, now: number): void {
  tx.run(sql`DELETE FROM outage_marks WHERE outbox = ${outbox}`);
  tx.run(sql`UPDATE parked SET due = ${now} WHERE outbox = ${outbox} AND due > ${now} AND refused = 0`);
}
