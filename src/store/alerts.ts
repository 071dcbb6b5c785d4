import type { Alert } from '../model/alert.ts';
import { one, type Reader, type Transaction } from '../sql/database.ts';
import { inList, NAME, SKIP_LOCKED, type Sql, sql } from '../sql/sql.ts';
import type { Duplicate } from './findings.ts';

export const ALERT_TABLES: readonly Sql[] = [
  sql`CREATE TABLE alert_topics (name ${NAME} PRIMARY KEY, body TEXT NOT NULL)`,
  sql`CREATE TABLE unpublished_alerts (event_id ${NAME} PRIMARY KEY, body TEXT NOT NULL)`,
  // Findings are committed out of the order of their IDs and times, so no watermark would do.
  sql`CREATE INDEX findings_unalerted ON findings (id) WHERE alerted = 0`,
];

type UnpublishedAlert = Alert & { readonly eventId: string };

export async function loadTopics<Topic>(reader: Reader): Promise<Map<string, Topic>> {
  const rows = await reader.query<{ name: string; body: string }>(sql`SELECT name, body FROM alert_topics`);
  return new Map(rows.map(({ name, body }) => [name, JSON.parse(body)]));
}

export function saveTopic(tx: Transaction, name: string, topic: object): void {
  tx.run(sql`
    INSERT INTO alert_topics (name, body) VALUES (${name}, ${JSON.stringify(topic)})
    ON CONFLICT (name) DO UPDATE SET body = excluded.body`);
}

export function addUnpublished(tx: Transaction, alert: UnpublishedAlert): void {
  tx.run(sql`INSERT INTO unpublished_alerts (event_id, body) VALUES (${alert.eventId}, ${JSON.stringify(alert)})`);
}

export async function loadUnpublished(reader: Reader): Promise<UnpublishedAlert[]> {
  const rows = await reader.query<{ body: string }>(sql`SELECT body FROM unpublished_alerts ORDER BY event_id`);
  return rows.map(({ body }) => JSON.parse(body));
}

export function removeUnpublished(tx: Transaction, eventIds: readonly string[]): void {
  tx.run(sql`DELETE FROM unpublished_alerts WHERE event_id ${inList(eventIds)}`);
}

/** All that is asked of an idle hub, each part by one probe of an index. */
export interface Gauges {
  readonly outboxes: readonly {
    readonly id: number;
    readonly name: string;
    readonly deaths: number;
    readonly downSince: number | null;
    readonly reason: string | null;
    readonly lastDead: number | null;
    readonly lastHeld: number | null;
  }[];
  readonly channels: readonly { readonly id: number; readonly name: string; readonly lastSetAside: number | null }[];
  readonly newFindings: boolean;
}

const lastParked = (state: Sql): Sql =>
  sql`(SELECT max(seq) FROM parked WHERE outbox = outboxes.id AND state = ${state})`;

export async function readGauges(reader: Reader): Promise<Gauges> {
  const [outboxes, channels, findings] = await Promise.all([
    reader.query<Gauges['outboxes'][number]>(sql`
      SELECT id, name, deaths, down_since AS "downSince", error_reason AS reason,
             ${lastParked(sql`'dead'`)} AS "lastDead", ${lastParked(sql`'held'`)} AS "lastHeld"
      FROM outboxes`),
    reader.query<Gauges['channels'][number]>(sql`
      SELECT id, name, (SELECT max(replay_id) FROM set_aside WHERE channel = channels.id) AS "lastSetAside" FROM channels`),
    reader.query(sql`SELECT id FROM findings WHERE alerted = 0 ORDER BY id LIMIT 1`),
  ]);
  return { outboxes, channels, newFindings: findings.length > 0 };
}

/** Marks some findings as counted. It passes over those that another writer has, so the two never wait for each other. */
export function takeNewFindings(
  tx: Transaction,
  limit: number,
): Promise<Pick<Duplicate, 'source' | 'object' | 'key'>[]> {
  return tx.query(sql`
    UPDATE findings SET alerted = 1
    WHERE id IN (SELECT id FROM findings WHERE alerted = 0 ORDER BY id LIMIT ${limit} ${SKIP_LOCKED})
    RETURNING source, object, key_name AS key`);
}

/** Some rows past a watermark: how many, the new watermark, and the reason of one of them. */
export interface Batch {
  readonly count: number;
  readonly position: number;
  readonly reason: string | null;
}

export function setAsideAfter(reader: Reader, channel: number, replayId: number): Promise<Batch> {
  return one(
    reader,
    sql`SELECT count(*) AS count, max(replay_id) AS position, min(reason) AS reason
        FROM set_aside WHERE channel = ${channel} AND replay_id > ${replayId}`,
  );
}

/** The held messages after `seq` that were made by `cutoff`. A hold starts when its message is made. */
export function heldAfter(reader: Reader, outbox: number, seq: number, cutoff: number): Promise<Batch> {
  const held = sql`parked WHERE outbox = ${outbox} AND state = 'held' AND seq > ${seq}`;
  const firstYoung = sql`
    SELECT first_seq FROM message_pages
    WHERE outbox = ${outbox} AND last_seq >= (SELECT min(seq) FROM ${held}) AND created_at > ${cutoff}
    ORDER BY last_seq LIMIT 1`;
  return one(
    reader,
    sql`SELECT count(*) AS count, max(seq) AS position, min(reason) AS reason
        FROM ${held} AND seq < coalesce((${firstYoung}), ${Number.MAX_SAFE_INTEGER})`,
  );
}

export async function parkedReason(reader: Reader, outbox: number, seq: number): Promise<string | null> {
  const rows = await reader.query<{ reason: string | null }>(
    sql`SELECT reason FROM parked WHERE outbox = ${outbox} AND seq = ${seq}`,
  );
  return rows[0]?.reason ?? null;
}
