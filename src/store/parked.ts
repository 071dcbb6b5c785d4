import { weightOf } from '../model/event.ts';
import type { Message } from '../model/message.ts';
import { type Insert, insertEach, type Reader, type Transaction } from '../sql/database.ts';
import { inList, type Sql, sql } from '../sql/sql.ts';

/** `held` is a message's own hold. `behind` waits for an earlier message of its record that is held or dead. */
export type WaitingState = 'pending' | 'held' | 'behind' | 'dead';
export type EndState = 'delivered' | 'superseded' | 'discarded';

/** How the tries of a message have gone. */
export interface Tries {
  readonly attempts: number;
  /** Since it was last re-queued. */
  readonly failures: number;
  /** In the outbox's active time. */
  readonly firstFailed: number | null;
  /** Set once it has failed for any other cause than an outage. */
  readonly refused: 0 | 1;
}

export const UNTRIED: Tries = { attempts: 0, failures: 0, firstFailed: null, refused: 0 };

/** A message that left the happy path. Only trouble gets a row that changes, and the row has its own copy of the message. */
export interface Parked extends Tries {
  readonly message: Message;
  readonly state: WaitingState | EndState;
  /** Only a record's first waiting message has one. It is 0 until the message is tried, which puts those first. */
  readonly due: number | null;
  readonly code: string | null;
  readonly reason: string | null;
  readonly endedAt: number | null;
}

const PARKED: Insert = {
  table: 'parked',
  columns: {
    outbox: 'bigint',
    seq: 'bigint',
    record: 'text',
    state: 'text',
    due: 'bigint',
    attempts: 'bigint',
    failures: 'bigint',
    first_failed: 'bigint',
    refused: 'bigint',
    code: 'text',
    reason: 'text',
    ended_at: 'bigint',
    bytes: 'bigint',
    body: 'text',
  },
};

const REPLACE_WAITING: Insert = {
  ...PARKED,
  onConflict: `(outbox, seq) DO UPDATE SET ${Object.keys(PARKED.columns)
    .slice(3)
    .map((column) => `${column} = excluded.${column}`)
    .join(', ')} WHERE parked.ended_at IS NULL`,
};

export function parkedAs(message: Message, state: Parked['state'], details: Partial<Parked> = {}): Parked {
  return { message, state, ...UNTRIED, due: null, code: null, reason: null, endedAt: null, ...details };
}

/** Adds rows, or replaces those that are there. A message that has ended stays as it ended. */
export function saveParked(tx: Transaction, outbox: number, rows: readonly Parked[]): void {
  insertEach(tx, REPLACE_WAITING, rows, (row) => {
    const { message, state, due, attempts, failures, firstFailed, refused, code, reason, endedAt } = row;
    const tries = [due, attempts, failures, firstFailed, refused, code, reason, endedAt];
    return [outbox, message.seq, message.record, state, ...tries, weightOf(message.fields), JSON.stringify(message)];
  });
}

/** `from` is a FROM clause over `parked`, with its conditions and order. */
export async function selectParked(reader: Reader, from: Sql): Promise<Parked[]> {
  const rows = await reader.query<Omit<Parked, 'message'> & { body: string }>(sql`
    SELECT state, due, attempts, failures, first_failed AS "firstFailed", refused, code, reason, ended_at AS "endedAt", body
    FROM ${from}`);
  return rows.map(({ body, ...row }) => ({ ...row, message: JSON.parse(body) }));
}

export async function loadParked(reader: Reader, outbox: number, seqs: readonly number[]): Promise<Parked[]> {
  if (seqs.length === 0) return [];
  return selectParked(reader, sql`parked WHERE outbox = ${outbox} AND seq ${inList(seqs)} ORDER BY seq`);
}

export type ParkedState = Pick<Parked, 'state' | 'code'>;

/** The state of each of the messages that has a row. */
export async function parkedStates(
  reader: Reader,
  outbox: number,
  seqs: readonly number[],
): Promise<Map<number, ParkedState>> {
  const [first = 0] = seqs;
  // A dispatcher's run has no gaps, and then takes one search in place of thousands.
  const isRange = seqs.every((seq, index) => seq === first + index);
  const wanted = isRange ? sql`BETWEEN ${first} AND ${first + seqs.length - 1}` : inList(seqs);
  const rows = await reader.query<ParkedState & { seq: number }>(
    sql`SELECT seq, state, code FROM parked WHERE outbox = ${outbox} AND seq ${wanted}`,
  );
  return new Map(rows.map((row) => [row.seq, row]));
}

export function hasEnded(state: Parked['state']): state is EndState {
  return state === 'delivered' || state === 'superseded' || state === 'discarded';
}
