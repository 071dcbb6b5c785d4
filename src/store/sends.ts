import type { Send } from '../model/send.ts';
import { one, type Reader, type Transaction } from '../sql/database.ts';
import { FOR_UPDATE, NAME, type Sql, sql } from '../sql/sql.ts';

export const SEND_TABLES: readonly Sql[] = [
  sql`CREATE TABLE sends (id ${NAME} PRIMARY KEY, created_at BIGINT NOT NULL, ended BIGINT NOT NULL, body TEXT NOT NULL)`,
  sql`CREATE INDEX sends_unfinished ON sends (created_at) WHERE ended = 0`,
];

export function hasEnded({ state }: Pick<Send, 'state'>): boolean {
  return state !== 'waiting' && state !== 'running';
}

async function select(reader: Reader, rest: Sql): Promise<Send[]> {
  return (await reader.query<{ body: string }>(sql`SELECT body FROM sends ${rest}`)).map(({ body }) =>
    JSON.parse(body),
  );
}

export function saveSend(tx: Transaction, send: Send): void {
  tx.run(sql`
    INSERT INTO sends (id, created_at, ended, body)
    VALUES (${send.id}, ${send.createdAt}, ${Number(hasEnded(send))}, ${JSON.stringify(send)})
    ON CONFLICT (id) DO UPDATE SET ended = excluded.ended, body = excluded.body`);
}

export async function findSend(reader: Reader, id: string): Promise<Send | undefined> {
  return (await select(reader, sql`WHERE id = ${id}`))[0];
}

/** Taken before the channel's lock. */
export async function lockSend(tx: Transaction, id: string): Promise<Send | undefined> {
  return (await select(tx, sql`WHERE id = ${id} ${FOR_UPDATE}`))[0];
}

/** Oldest first. */
export function unfinishedSends(reader: Reader): Promise<Send[]> {
  return select(reader, sql`WHERE ended = 0 ORDER BY created_at, id`);
}

export function newestSends(reader: Reader, limit: number): Promise<Send[]> {
  return select(reader, sql`ORDER BY created_at DESC, id DESC LIMIT ${limit}`);
}

export function trimSends(tx: Transaction, createdBefore: number): void {
  tx.run(sql`DELETE FROM sends WHERE ended = 1 AND created_at < ${createdBefore}`);
}

export async function countRecords(reader: Reader, channel: string): Promise<number> {
  const statement = sql`SELECT count(*) AS total FROM records WHERE channel = (SELECT id FROM channels WHERE name = ${channel})`;
  return (await one<{ total: number }>(reader, statement)).total;
}
