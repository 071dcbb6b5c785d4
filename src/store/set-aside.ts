import type { Event } from '../model/event.ts';
import { type Insert, one, type Reader, type Transaction } from '../sql/database.ts';
import { allOf, inList, listed, type Sql, sql } from '../sql/sql.ts';

export const SET_ASIDE_CODES = [
  'duplicate-id',
  'duplicate-event-id',
  'record-deleted',
  'rule-failed',
  'unreadable',
] as const;
export type SetAsideCode = (typeof SET_ASIDE_CODES)[number];

/** An event that waits for an admin to apply or discard it. It is kept whole, so it outlasts the log's retention. */
export interface SetAsideEvent {
  readonly replayId: number;
  readonly code: SetAsideCode;
  readonly reason: string;
  readonly event: Event;
  /** The identity of the finding that it counts towards. */
  readonly finding: string | null;
}

export interface SetAsideFilter {
  readonly channel: number;
  readonly replayIds?: readonly number[];
  readonly record?: string;
}

const SET_ASIDE: Insert = {
  table: 'set_aside',
  columns: {
    channel: 'bigint',
    replay_id: 'bigint',
    record: 'text',
    finding: 'text',
    code: 'text',
    reason: 'text',
    body: 'text',
  },
};

const matching = ({ channel, replayIds, record }: SetAsideFilter): Sql =>
  allOf(
    sql`channel = ${channel}`,
    replayIds && sql`replay_id ${inList(replayIds)}`,
    record !== undefined && sql`record = ${record}`,
  );

export function saveSetAside(tx: Transaction, channel: number, events: readonly SetAsideEvent[]): void {
  const values = events.flatMap(({ replayId, code, reason, event, finding }) => {
    return [channel, replayId, event.id, finding, code, reason, JSON.stringify(event)];
  });
  tx.insertMany(SET_ASIDE, values);
}

export async function listSetAside(
  reader: Reader,
  filter: SetAsideFilter,
  after: number,
  limit: number,
): Promise<SetAsideEvent[]> {
  const rows = await reader.query<Omit<SetAsideEvent, 'event'> & { body: string }>(sql`
    SELECT replay_id AS "replayId", code, reason, finding, body FROM set_aside
    WHERE ${matching(filter)} AND replay_id > ${after} ORDER BY replay_id LIMIT ${limit}`);
  return rows.map(({ body, ...row }) => ({ ...row, event: JSON.parse(body) }));
}

export async function countSetAside(reader: Reader, filter: SetAsideFilter): Promise<number> {
  const row = await one<{ total: number }>(
    reader,
    sql`SELECT count(*) AS total FROM set_aside WHERE ${matching(filter)}`,
  );
  return row.total;
}

export type RemovedEvent = Pick<SetAsideEvent, 'replayId' | 'finding'>;

export function removeSetAside(tx: Transaction, filter: SetAsideFilter): Promise<RemovedEvent[]> {
  return tx.query(sql`DELETE FROM set_aside WHERE ${matching(filter)} RETURNING replay_id AS "replayId", finding`);
}

/** How many set-aside events count towards each finding. */
export function countByFinding(
  reader: Reader,
  findings: readonly string[],
): Promise<{ identity: string; events: number }[]> {
  return reader.query(sql`
    SELECT wanted AS identity, (SELECT count(*) FROM set_aside WHERE finding = wanted) AS events FROM ${listed(findings)}`);
}
