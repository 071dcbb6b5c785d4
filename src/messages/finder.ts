import { runsOf, type SizeLimit, unique } from '../runtime/collections.ts';
import type { Reader } from '../sql/database.ts';
import { findChannel } from '../store/channels.ts';
import { pagedMessages, scanForRecord } from '../store/message-pages.ts';
import { type Outbox, oldestUnsettled } from '../store/outboxes.ts';
import { loadParked, type Parked, parkedAs, parkedStates } from '../store/parked.ts';
import { countRows, countUnparked, laneSeqs, type RowFilter, rowSeqs, weigh } from '../store/parked-search.ts';
import { loadRecords } from '../store/records.ts';
import { decodeSeqs, seqsBetween } from '../store/seq-ranges.ts';

export const MESSAGE_STATES = ['pending', 'held', 'dead', 'superseded', 'delivered', 'discarded'] as const;
export type MessageState = (typeof MESSAGE_STATES)[number];

export const WAITING_STATES = ['dead', 'held', 'pending'] as const;

export interface MessageFilter {
  readonly states: readonly MessageState[];
  readonly seqs?: readonly number[];
  readonly record?: string;
  readonly code?: string;
  /** The highest seq. */
  readonly upTo?: number;
}

export function publicState(state: Parked['state']): MessageState {
  return state === 'behind' ? 'held' : state;
}

const SCAN = 5000;
/** Larger runs outlive the young generation, and collecting them then takes longer than reading them. */
const RUN: SizeLimit = { count: 2000, bytes: 512 * 1024 };
const ascending = (a: number, b: number): number => a - b;

/** Finds one outbox's messages, whether they have a row or their state follows from the cursor. */
export class MessageFinder {
  private readonly open: ReadonlySet<number>;
  private readonly named = new Map<MessageFilter, Promise<number[]>>();

  constructor(
    private readonly reader: Reader,
    readonly outbox: Outbox,
    /** Platform events have no stored record from which to follow their messages. */
    private readonly hasRecords: boolean,
  ) {
    this.open = new Set(decodeSeqs(outbox.open));
  }

  async count(filter: MessageFilter): Promise<number> {
    if (isNamed(filter)) return (await this.namedSeqs(filter)).length;
    const counts = await Promise.all(this.rowFilters(filter).map((rows) => countRows(this.reader, rows)));
    return counts.reduce((sum, count) => sum + count, await this.countUnparked(filter));
  }

  /** The first matches after a seq, in order. */
  async seqs(filter: MessageFilter, after: number, limit: number): Promise<number[]> {
    if (isNamed(filter)) {
      return (await this.namedSeqs(filter)).filter((seq) => seq > after).slice(0, limit);
    }
    const rows = await Promise.all(this.rowFilters(filter).map((rows) => rowSeqs(this.reader, rows, after, limit)));
    const parked = rows.flat().sort(ascending).slice(0, limit);
    const upTo = parked[limit - 1] ?? filter.upTo ?? this.outbox.lastSeq;
    return [...parked, ...(await this.unparkedSeqs(filter, after, upTo, limit))].sort(ascending).slice(0, limit);
  }

  /** The first pending message that has no row, if there is one. */
  async firstUnparked(): Promise<number[]> {
    return (await this.unparkedSeqs({ states: ['pending'] }, 0, this.outbox.lastSeq, 1)).slice(0, 1);
  }

  /** Cuts seqs into runs whose messages are small enough to load together. */
  async runsOf(seqs: readonly number[]): Promise<number[][]> {
    const bytes = await weigh(this.reader, this.outbox.id, seqs);
    return Array.from(
      runsOf(seqs, RUN, (seq) => bytes.get(seq) ?? 0),
      ({ items }) => items,
    );
  }

  /** The messages, each in the form of a row, in order. */
  async load(seqs: readonly number[]): Promise<Parked[]> {
    const rows = await loadParked(this.reader, this.outbox.id, seqs);
    const parked = new Set(rows.map((row) => row.message.seq));
    const others = await pagedMessages(
      this.reader,
      this.outbox.id,
      seqs.filter((seq) => !parked.has(seq)),
    );
    const derived = others.map((message) => {
      const state = this.derivedState(message.seq);
      return parkedAs(message, state, { attempts: Number(state === 'delivered') });
    });
    return [...rows, ...derived].sort((a, b) => a.message.seq - b.message.seq);
  }

  /** The state of a message that has no row. */
  private derivedState(seq: number): 'pending' | 'delivered' {
    return seq >= this.outbox.next || this.open.has(seq) ? 'pending' : 'delivered';
  }

  private rowFilters({ states, code, upTo }: MessageFilter): RowFilter[] {
    const stored: readonly Parked['state'][] = states.includes('held') ? [...states, 'behind'] : states;
    // A bound that excludes nothing would only slow a count.
    const bound = upTo !== undefined && upTo < this.outbox.lastSeq ? upTo : undefined;
    return stored.map((state) => ({ outbox: this.outbox.id, state, code, upTo: bound }));
  }

  private async countUnparked(filter: MessageFilter): Promise<number> {
    const counts = await Promise.all(
      unparkedStates(filter).map((state) => countUnparked(this.reader, this.outbox, state, filter.upTo)),
    );
    return counts.reduce((sum, count) => sum + count, 0);
  }

  private async unparkedSeqs(filter: MessageFilter, after: number, upTo: number, limit: number): Promise<number[]> {
    const { outbox } = this;
    const states = unparkedStates(filter);
    if (states.length === 0) return [];
    const first = Math.max(after + 1, states.includes('delivered') ? outbox.firstSeq : oldestUnsettled(outbox));
    const last = states.includes('pending') ? upTo : Math.min(upTo, outbox.next - 1);
    const found: number[] = [];
    for (let start = first, step = 0; start <= last && found.length < limit; step++) {
      // After two stretches, a count is cheaper than a long walk that finds nothing.
      if (step === 2 && (await this.countUnparked(filter)) === 0) break;
      const stretch = seqsBetween(start, Math.min(start + (step === 0 ? limit : SCAN) - 1, last));
      start += stretch.length;
      const candidates = stretch.filter((seq) => states.includes(this.derivedState(seq)));
      const rows = await parkedStates(this.reader, outbox.id, candidates);
      found.push(...candidates.filter((seq) => !rows.has(seq)));
    }
    return found;
  }

  private namedSeqs(filter: MessageFilter): Promise<number[]> {
    const seqs = this.named.get(filter) ?? this.findNamed(filter);
    this.named.set(filter, seqs);
    return seqs;
  }

  private async findNamed({ states, seqs, record, code, upTo }: MessageFilter): Promise<number[]> {
    const { id, firstSeq, lastSeq } = this.outbox;
    const ofRecord = record === undefined ? undefined : new Set(await this.seqsOfRecord(record));
    const candidates = unique(seqs ?? ofRecord ?? []).filter((seq) => ofRecord?.has(seq) ?? true);
    const rows = await parkedStates(this.reader, id, candidates);
    return candidates.sort(ascending).filter((seq) => {
      const row = rows.get(seq);
      if (seq > (upTo ?? lastSeq) || (code !== undefined && row?.code !== code)) return false;
      if (row) return states.includes(publicState(row.state));
      return seq >= firstSeq && states.includes(this.derivedState(seq));
    });
  }

  private async seqsOfRecord(record: string): Promise<number[]> {
    const { reader, outbox } = this;
    const waiting = await laneSeqs(reader, outbox.id, record);
    if (!this.hasRecords) return [...waiting, ...(await scanForRecord(reader, outbox.id, record))];
    const channel = await findChannel(reader, outbox.channel);
    const head = channel && (await loadRecords(reader, channel.id, [record])).get(record)?.heads?.[outbox.id];
    if (!head) return waiting;
    const chain = await pagedMessages(reader, outbox.id, [head], outbox.firstSeq);
    // The last link may lead past the pages, to a message that still has its row.
    return [...waiting, head, ...chain.flatMap(({ prev }) => prev ?? [])];
  }
}

/** Whether its matches are few enough to be found all at once. */
export function isNamed({ seqs, record }: MessageFilter): boolean {
  return seqs !== undefined || record !== undefined;
}

export function unparkedStates({ states, code }: MessageFilter): ('pending' | 'delivered')[] {
  return code === undefined ? states.filter((state) => state === 'pending' || state === 'delivered') : [];
}
