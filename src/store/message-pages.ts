import type { Message } from '../model/message.ts';
import type { SizeLimit } from '../runtime/collections.ts';
import { type Insert, insertEach, type Reader, type Transaction } from '../sql/database.ts';
import { listed, type Sql, sql } from '../sql/sql.ts';

/** Consecutive messages, stored as one row and never changed. */
export interface Page {
  readonly items: readonly Message[];
  readonly bytes: number;
}

export const PAGE_LIMIT: SizeLimit = { count: 100, bytes: 256 * 1024 };

const MESSAGE_PAGES: Insert = {
  table: 'message_pages',
  columns: {
    outbox: 'bigint',
    last_seq: 'bigint',
    first_seq: 'bigint',
    bytes: 'bigint',
    created_at: 'bigint',
    body: 'text',
  },
};

export function firstSeqOf(page: Page): number {
  return (page.items[0] as Message).seq;
}

export function savePages(tx: Transaction, outbox: number, pages: readonly Page[], now: number): void {
  insertEach(tx, MESSAGE_PAGES, pages, (page) => {
    const first = firstSeqOf(page);
    return [outbox, first + page.items.length - 1, first, page.bytes, now, JSON.stringify(page.items)];
  });
}

async function select(reader: Reader, outbox: number, lastSeqs: Sql): Promise<Page[]> {
  const rows = await reader.query<{ bytes: number; body: string }>(
    sql`SELECT bytes, body FROM message_pages WHERE outbox = ${outbox} AND last_seq IN (${lastSeqs}) ORDER BY last_seq`,
  );
  return rows.map(({ bytes, body }) => ({ bytes, items: JSON.parse(body) }));
}

/** Whole pages from the one that holds `seq`: at least one, and the last may pass the limit. */
export function pagesFrom(reader: Reader, outbox: number, seq: number, limit: SizeLimit): Promise<Page[]> {
  return select(
    reader,
    outbox,
    sql`SELECT last_seq FROM (
          SELECT last_seq, sum(bytes) OVER (ORDER BY last_seq) - bytes AS before FROM message_pages
          WHERE outbox = ${outbox} AND last_seq BETWEEN ${seq} AND ${seq + limit.count + PAGE_LIMIT.count}) sizes
        WHERE before <= ${limit.bytes}`,
  );
}

/** Every message that shares a page with one of `seqs`, by seq. */
async function neighbours(reader: Reader, outbox: number, seqs: readonly number[]): Promise<Map<number, Message>> {
  const pages = await select(
    reader,
    outbox,
    sql`SELECT (SELECT min(last_seq) FROM message_pages WHERE outbox = ${outbox} AND last_seq >= wanted)
        FROM ${listed(seqs)}`,
  );
  return new Map(pages.flatMap((page) => page.items.map((message) => [message.seq, message] as const)));
}

/**
 * Those of the messages that are still in the pages, in order. With `backTo`, also the earlier messages of their
 * records, as far back as that seq.
 */
export async function pagedMessages(
  reader: Reader,
  outbox: number,
  seqs: readonly number[],
  backTo = Number.POSITIVE_INFINITY,
): Promise<Message[]> {
  const messages: Message[] = [];
  const unread = seqs.toSorted((a, b) => a - b);
  while (unread.length > 0) {
    // A few at a time, since each may bring a whole page with it.
    const wanted = unread.splice(0, PAGE_LIMIT.count);
    const nearby = await neighbours(reader, outbox, wanted);
    for (const seq of wanted) {
      for (let message = nearby.get(seq); message; ) {
        messages.push(message);
        const { prev = 0 } = message;
        if (prev === 0 || prev < backTo) break;
        message = nearby.get(prev);
        if (!message) unread.push(prev);
      }
    }
  }
  return messages.sort((a, b) => a.seq - b.seq);
}

/** The seqs of a record's messages, by reading every page. For platform events, which have no record to start from. */
export async function scanForRecord(reader: Reader, outbox: number, record: string): Promise<number[]> {
  const pattern = `%"record":${JSON.stringify(record).replace(/[!%_]/g, '!$&')}%`;
  const seqs: number[] = [];
  for (let after = 0; ; ) {
    const pages = await select(
      reader,
      outbox,
      sql`SELECT last_seq FROM message_pages
          WHERE outbox = ${outbox} AND last_seq > ${after} AND body LIKE ${pattern} ESCAPE '!' ORDER BY last_seq LIMIT 50`,
    );
    const messages = pages.flatMap((page) => page.items);
    if (messages.length === 0) return seqs;
    after = (messages.at(-1) as Message).seq;
    seqs.push(...messages.filter((message) => message.record === record).map((message) => message.seq));
  }
}
