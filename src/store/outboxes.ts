import { newOutboxTag } from '../model/ids.ts';
import { one, type Reader, type Transaction } from '../sql/database.ts';
import { FOR_UPDATE, inList, LOCK_SETUP, planned, sql } from '../sql/sql.ts';
import { decodeSeqs } from './seq-ranges.ts';

/**
 * One destination's queue. A message with no row in `parked` is pending if its `seq` is in `open` or from `next` on,
 * and delivered otherwise. A plain low-water mark in place of `open` would send records backwards after a crash.
 */
export interface Outbox {
  readonly id: number;
  readonly name: string;
  /** More than one after a restore, so read it with `tagOf`. */
  readonly tag: string;
  readonly channel: string;
  /** The pages hold the messages from `firstSeq` to `lastSeq`. */
  readonly firstSeq: number;
  readonly lastSeq: number;
  readonly next: number;
  /** Encoded seqs. */
  readonly open: string;
  /** Rises when something other than the dispatcher ends a message, which the dispatcher may have in memory. */
  readonly revision: number;
  readonly probeRequests: number;
  readonly pausedAt: number | null;
  /** The length of all finished pauses. */
  readonly pausedFor: number;
  readonly downSince: number | null;
  /** How many times a message has become a dead letter. */
  readonly deaths: number;
  readonly errorAt: number | null;
  readonly errorCode: string | null;
  readonly errorReason: string | null;
}

const SELECT = sql`
  SELECT id, name, tag, channel, first_seq AS "firstSeq", last_seq AS "lastSeq", next, open, revision,
         probe_requests AS "probeRequests", paused_at AS "pausedAt", paused_for AS "pausedFor", down_since AS "downSince", deaths,
         error_at AS "errorAt", error_code AS "errorCode", error_reason AS "errorReason"
  FROM outboxes`;

export function outboxTopic(outbox: { readonly name: string }): string {
  return `outbox ${outbox.name}`;
}

/** A clock that stands still while the destination is paused. Deadlines run on it. */
export function activeTime(outbox: Outbox, now: number): number {
  return (outbox.pausedAt ?? now) - outbox.pausedFor;
}

/** The dispatcher has finished with every message before this one. */
export function oldestUnsettled(outbox: Outbox): number {
  return decodeSeqs(outbox.open)[0] ?? outbox.next;
}

export function registerOutboxes(
  tx: Transaction,
  wanted: readonly { name: string; channel: string }[],
): Promise<Outbox[]> {
  tx.run(LOCK_SETUP);
  for (const { name, channel } of wanted) {
    tx.run(sql`
      INSERT INTO outboxes (id, name, tag, channel)
      VALUES ((SELECT coalesce(max(id), 0) + 1 FROM outboxes), ${name}, ${newOutboxTag()}, ${channel})
      ON CONFLICT (name) DO NOTHING`);
  }
  return listOutboxes(tx);
}

export function listOutboxes(reader: Reader): Promise<Outbox[]> {
  return reader.query(sql`${SELECT} ORDER BY id`);
}

/** Whatever adds to an outbox or changes its messages takes this lock. */
export function lockOutbox(tx: Transaction, id: number): Promise<Outbox> {
  return one(tx, planned`${SELECT} WHERE id = ${id} ${FOR_UPDATE}`);
}

/** Locks in the order of the IDs, so that no two transactions wait for each other. */
export async function lockOutboxes(tx: Transaction, ids: readonly number[]): Promise<Outbox[]> {
  return ids.length === 0 ? [] : tx.query(planned`${SELECT} WHERE id ${inList(ids)} ORDER BY id ${FOR_UPDATE}`);
}

const COLUMNS = {
  channel: sql`channel`,
  firstSeq: sql`first_seq`,
  lastSeq: sql`last_seq`,
  next: sql`next`,
  open: sql`open`,
  revision: sql`revision`,
  probeRequests: sql`probe_requests`,
  pausedAt: sql`paused_at`,
  pausedFor: sql`paused_for`,
  downSince: sql`down_since`,
  errorAt: sql`error_at`,
  errorCode: sql`error_code`,
  errorReason: sql`error_reason`,
};

type Changeable = keyof typeof COLUMNS;

/** Writes those of the changes that differ from the locked row, so that a step with no news costs no fsync. */
export function updateOutbox(tx: Transaction, outbox: Outbox, changes: Partial<Pick<Outbox, Changeable>>): void {
  const assignments = (Object.keys(changes) as Changeable[])
    .filter((name) => changes[name] !== outbox[name])
    .map((name) => sql`${COLUMNS[name]} = ${changes[name] ?? null}`);
  if (assignments.length === 0) return;
  tx.run(planned`UPDATE outboxes SET ${assignments.reduce((all, one) => sql`${all}, ${one}`)} WHERE id = ${outbox.id}`);
}

export function countDeaths(tx: Transaction, outbox: number, count: number): void {
  tx.run(sql`UPDATE outboxes SET deaths = deaths + ${count} WHERE id = ${outbox}`);
}
