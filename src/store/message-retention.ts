import { one, type Transaction } from '../sql/database.ts';
import { sql } from '../sql/sql.ts';
import { lockOutbox, oldestUnsettled, updateOutbox } from './outboxes.ts';

const MESSAGES_A_STEP = 20_000;

/**
 * Forgets some of the messages that ended before `cutoff`, and says whether there may be more. A waiting message is
 * never touched: either the dispatcher has not passed it, or it has its own row in `parked`.
 */
export async function trimMessages(tx: Transaction, id: number, cutoff: number): Promise<boolean> {
  const outbox = await lockOutbox(tx, id);
  const limit = Math.min(oldestUnsettled(outbox), outbox.firstSeq + MESSAGES_A_STEP);
  const inReach = sql`outbox = ${id} AND last_seq >= ${outbox.firstSeq} AND last_seq < ${limit + MESSAGES_A_STEP}`;
  const recent = await one<{ written: number | null; sent: number | null }>(
    tx,
    sql`SELECT (SELECT first_seq FROM message_pages WHERE ${inReach} AND created_at >= ${cutoff} ORDER BY last_seq LIMIT 1) AS written,
               (SELECT min(first_seq) FROM attempts WHERE ${inReach} AND parked = 0 AND at >= ${cutoff}) AS sent`,
  );
  const keepFrom = Math.min(limit, recent.written ?? limit, recent.sent ?? limit);
  const pages = await tx.query<{ last: number }>(
    sql`DELETE FROM message_pages WHERE outbox = ${id} AND last_seq < ${keepFrom} RETURNING last_seq AS last`,
  );
  const firstSeq = pages.reduce((first, page) => Math.max(first, page.last + 1), outbox.firstSeq);
  updateOutbox(tx, outbox, { firstSeq });

  // While its page is there, a message without its row would count as delivered.
  const rows = await tx.query<{ seq: number }>(sql`
    DELETE FROM parked WHERE outbox = ${id} AND seq IN (
      SELECT seq FROM parked WHERE outbox = ${id} AND ended_at < ${cutoff} AND seq + 0 < ${firstSeq} LIMIT 5000)
    RETURNING seq`);
  if (pages.length === 0 && rows.length === 0) return false;

  const from = rows.reduce((lowest, row) => Math.min(lowest, row.seq), outbox.firstSeq);
  tx.run(sql`
    DELETE FROM attempts WHERE outbox = ${id} AND last_seq >= ${from} AND last_seq < ${firstSeq}
      AND NOT EXISTS (SELECT 1 FROM parked WHERE outbox = ${id} AND seq BETWEEN attempts.first_seq AND attempts.last_seq)`);
  return true;
}
