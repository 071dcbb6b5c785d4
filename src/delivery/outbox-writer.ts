import { weightOf } from '../model/event.ts';
import type { Message } from '../model/message.ts';
import type { StoredRecord } from '../model/record.ts';
import { runsOf } from '../runtime/collections.ts';
import type { HandOff } from '../runtime/hand-off.ts';
import type { Signals } from '../runtime/signals.ts';
import type { Transaction } from '../sql/database.ts';
import { firstSeqOf, PAGE_LIMIT, savePages } from '../store/message-pages.ts';
import { type Outbox, outboxTopic, updateOutbox } from '../store/outboxes.ts';
import { type Parked, parkedAs, saveParked } from '../store/parked.ts';

export interface Hold {
  readonly code: 'duplicate-key' | 'unknown-fields';
  readonly reason: string;
}

/** How news of a commit reaches an outbox's dispatcher. */
export interface Postbox {
  readonly signals: Signals;
  readonly messages: HandOff<Message>;
}

export type Draft = Omit<Message, 'seq' | 'prev'>;

/** Adds messages to one outbox, and changes those that wait, in a transaction that holds its lock. */
export class OutboxWriter {
  private lastSeq: number;
  private unsaved: Message[] = [];
  private rows: Parked[] = [];

  constructor(
    private readonly tx: Transaction,
    readonly outbox: Outbox,
    private readonly postbox: Postbox,
    private readonly now: number,
  ) {
    this.lastSeq = outbox.lastSeq;
  }

  /** Links the message into its record's chain, if it has a record. */
  add(draft: Draft, stored: StoredRecord | undefined, hold?: Hold): void {
    const { record, id, replayId, change, time, fields, rules, history } = draft;
    const prev = stored?.heads?.[this.outbox.id];
    const message: Message = { seq: ++this.lastSeq, record, id, prev, replayId, change, time, fields, rules, history };
    if (stored) {
      stored.heads ??= {};
      stored.heads[this.outbox.id] = message.seq;
    }
    this.unsaved.push(message);
    if (hold) this.rows.push(parkedAs(message, 'held', hold));
  }

  /** Changes a message that has been flushed. Each may be changed once between flushes. */
  change(row: Parked): void {
    this.rows.push(row);
  }

  /** Queues the writes so far, which later queries of the transaction then see. */
  flush(): void {
    const { tx, outbox, postbox } = this;
    if (this.unsaved.length === 0 && this.rows.length === 0) return;
    const pages = [...runsOf(this.unsaved, PAGE_LIMIT, (message) => weightOf(message.fields))];
    savePages(tx, outbox.id, pages, this.now);
    saveParked(tx, outbox.id, this.rows);
    updateOutbox(tx, outbox, { lastSeq: this.lastSeq });
    if (this.rows.some((row) => row.endedAt !== null)) updateOutbox(tx, outbox, { revision: outbox.revision + 1 });
    tx.afterCommit(() => {
      // A dispatcher that is standing still would leave them to fill the cache.
      const wanted = outbox.downSince === null && outbox.pausedAt === null ? pages : [];
      for (const page of wanted) postbox.messages.put(outbox.name, firstSeqOf(page), page.items, page.bytes);
      postbox.signals.send(outboxTopic(outbox));
    });
    this.unsaved = [];
    this.rows = [];
  }
}
