import { type Insert, one, type Reader, type Transaction } from '../sql/database.ts';
import { allOf, inList, NAME, type Sql, sql } from '../sql/sql.ts';

export const SOURCE_TABLES: readonly Sql[] = [
  sql`CREATE TABLE sources (name ${NAME} PRIMARY KEY, body TEXT NOT NULL)`,
  sql`CREATE TABLE unread_events (
    source ${NAME} NOT NULL, id BIGINT NOT NULL, part TEXT NOT NULL, place BIGINT NOT NULL, at BIGINT NOT NULL,
    heads TEXT NOT NULL, retry BIGINT NOT NULL DEFAULT 0, reason TEXT NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (source, id))`,
  sql`CREATE INDEX unread_to_retry ON unread_events (source, id) WHERE retry = 1`,
];

/** Sent when an admin has asked for a source's unread events to be tried again. */
export const retryTopic = (source: string): string => `retry ${source}`;

export interface Position {
  /** The offset or replay ID that reading goes on from. */
  readonly at: number;
  /** How many events wait behind it, if the source can tell. */
  readonly lag?: number;
  /** Whatever else the type of source needs in order to go on. */
  readonly note?: string;
}

/** All that a source remembers. Only its owner writes it. */
export interface SourceState {
  /** By partition or channel. */
  readonly positions: Readonly<Record<string, Position>>;
  /** By channel, the replay ID of the last event that it had put in the log. */
  readonly heads: Readonly<Record<string, number>>;
  /** By channel, the source's names of the mapped fields that it supplies. */
  readonly supplied: Readonly<Record<string, readonly string[]>>;
  readonly taken: number;
  readonly lastUnreadId: number;
  readonly lastEventAt?: number;
  /** Why it cannot read at present. */
  readonly fault?: string;
}

const NEW_SOURCE: SourceState = { positions: {}, heads: {}, supplied: {}, taken: 0, lastUnreadId: 0 };

export async function loadSource(reader: Reader, name: string): Promise<SourceState> {
  const [row] = await reader.query<{ body: string }>(sql`SELECT body FROM sources WHERE name = ${name}`);
  return row ? JSON.parse(row.body) : NEW_SOURCE;
}

export function saveSource(tx: Transaction, name: string, state: SourceState): void {
  tx.run(sql`INSERT INTO sources (name, body) VALUES (${name}, ${JSON.stringify(state)})
             ON CONFLICT (name) DO UPDATE SET body = excluded.body`);
}

/** What a source could not read. It is kept whole, so it outlasts the upstream's retention. */
export interface UnreadEvent {
  readonly id: number;
  readonly part: string;
  readonly offset: number;
  readonly at: number;
  /** The source's heads before it. */
  readonly heads: SourceState['heads'];
  readonly reason: string;
  readonly body: string;
}

export interface UnreadFilter {
  readonly source: string;
  readonly ids?: readonly number[];
  readonly upTo?: number;
  readonly retrying?: true;
}

const UNREAD: Insert = {
  table: 'unread_events',
  columns: {
    source: 'text',
    id: 'bigint',
    part: 'text',
    place: 'bigint',
    at: 'bigint',
    heads: 'text',
    reason: 'text',
    body: 'text',
  },
};

const matching = ({ source, ids, upTo, retrying }: UnreadFilter): Sql =>
  allOf(
    sql`source = ${source}`,
    ids && sql`id ${inList(ids)}`,
    upTo !== undefined && sql`id <= ${upTo}`,
    retrying && sql`retry = 1`,
  );

export function saveUnread(tx: Transaction, source: string, events: readonly UnreadEvent[]): void {
  const values = events.flatMap(({ id, part, offset, at, heads, reason, body }) => {
    return [source, id, part, offset, at, JSON.stringify(heads), reason, body];
  });
  tx.insertMany(UNREAD, values);
}

export async function listUnread(
  reader: Reader,
  filter: UnreadFilter,
  after: number,
  limit: number,
): Promise<UnreadEvent[]> {
  const rows = await reader.query<Omit<UnreadEvent, 'heads'> & { heads: string }>(sql`
    SELECT id, part, place AS "offset", at, heads, reason, body FROM unread_events
    WHERE ${matching(filter)} AND id > ${after} ORDER BY id LIMIT ${limit}`);
  return rows.map((row) => ({ ...row, heads: JSON.parse(row.heads) }));
}

export async function countUnread(reader: Reader, filter: UnreadFilter): Promise<number> {
  const statement = sql`SELECT count(*) AS total FROM unread_events WHERE ${matching(filter)}`;
  return (await one<{ total: number }>(reader, statement)).total;
}

export function requestRetry(tx: Transaction, filter: UnreadFilter): void {
  tx.run(sql`UPDATE unread_events SET retry = 1 WHERE ${matching(filter)}`);
}

export function failRetry(tx: Transaction, source: string, id: number, reason: string): void {
  tx.run(sql`UPDATE unread_events SET retry = 0, reason = ${reason} WHERE source = ${source} AND id = ${id}`);
}

export function removeUnread(tx: Transaction, filter: UnreadFilter): void {
  tx.run(sql`DELETE FROM unread_events WHERE ${matching(filter)}`);
}
