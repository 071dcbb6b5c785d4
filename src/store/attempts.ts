import type { Insert, Reader, Transaction } from '../sql/database.ts';
import { raw, sql } from '../sql/sql.ts';
import { decodeSeqs, encodeSeqs } from './seq-ranges.ts';

/** One request. It failed if it has a code. */
export interface Attempt {
  readonly seqs: readonly number[];
  /** Whether its messages came from `parked`. */
  readonly parked: 0 | 1;
  readonly at: number;
  readonly duration: number;
  readonly status: number | null;
  readonly code: string | null;
  readonly reason: string | null;
  readonly reply: string | null;
}

const ATTEMPTS: Insert = {
  table: 'attempts',
  columns: {
    outbox: 'bigint',
    last_seq: 'bigint',
    first_seq: 'bigint',
    seqs: 'text',
    parked: 'bigint',
    at: 'bigint',
    duration: 'bigint',
    status: 'bigint',
    code: 'text',
    reason: 'text',
    reply: 'text',
  },
};

export function saveAttempts(tx: Transaction, outbox: number, attempts: readonly Attempt[]): void {
  const values = attempts.flatMap(({ seqs, parked, at, duration, status, code, reason, reply }) => {
    const sorted = seqs.toSorted((a, b) => a - b);
    return [
      outbox,
      sorted.at(-1) ?? 0,
      sorted[0] ?? 0,
      encodeSeqs(sorted),
      parked,
      at,
      duration,
      status,
      code,
      reason,
      reply,
    ];
  });
  tx.insertMany(ATTEMPTS, values);
}

/** Few requests carry messages further apart than this, and those have an index of their own, with the same number. */
const SPREAD = 1000;

/** Every request that carried the message, oldest first. */
export async function attemptsOf(reader: Reader, outbox: number, seq: number): Promise<Attempt[]> {
  const begun = sql`
    SELECT seqs, parked, at, duration, status, code, reason, reply FROM attempts
    WHERE outbox = ${outbox} AND first_seq <= ${seq}`;
  const rows = await reader.query<Omit<Attempt, 'seqs'> & { seqs: string }>(sql`
    ${begun} AND last_seq BETWEEN ${seq} AND ${seq + SPREAD}
    UNION ALL ${begun} AND last_seq > ${seq + SPREAD} AND last_seq - first_seq > ${raw(String(SPREAD))}`);
  return rows
    .map((row) => ({ ...row, seqs: decodeSeqs(row.seqs) }))
    .filter((attempt) => attempt.seqs.includes(seq))
    .sort((a, b) => a.at - b.at || b.seqs.length - a.seqs.length);
}
