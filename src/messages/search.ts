import { number } from '../model/counts.ts';
import type { Message } from '../model/message.ts';
import { Problem } from '../model/problem.ts';
import type { Reader } from '../sql/database.ts';
import { type Outbox, oldestUnsettled } from '../store/outboxes.ts';
import { parkedStates } from '../store/parked.ts';
import { pagedLike, rowSeqs, rowsLike } from '../store/parked-search.ts';
import { type MessageFilter, MessageFinder, rowStates, unparkedStates } from './finder.ts';

export interface OutboxFilter {
  readonly outbox: Outbox;
  readonly filter: MessageFilter;
}

/** An action takes a search's matches in one transaction, as it does a list of IDs. */
const MOST_MATCHES = 10_000;
const STRETCH = 5000;

/** What JSON escapes, what LIKE gives a meaning, and the letters that SQLite cannot put in lower case. */
const NOT_LITERAL = /["\\%_\p{Cc}]|(?![a-z])\p{Cased}/gu;

/** The store finds the stored JSON that may have the text. That has names and times too, so each hit is checked. */
class TextSearch {
  private readonly text: string;
  private readonly pattern: string;

  constructor(
    private readonly reader: Reader,
    text: string,
  ) {
    this.text = text.toLowerCase();
    this.pattern = `%${this.text.replace(NOT_LITERAL, '%')}%`;
  }

  async *inRows({ outbox, filter }: OutboxFilter): AsyncGenerator<number[]> {
    for (const state of rowStates(filter)) {
      const rows = { outbox: outbox.id, state, code: filter.code };
      for (let after = 0; ; ) {
        const [from] = await rowSeqs(this.reader, rows, after, 1);
        if (from === undefined) break;
        after = from + STRETCH - 1;
        const hits = await rowsLike(this.reader, rows, this.pattern, from, after);
        yield hits.filter(({ message, reason }) => this.isIn(message, reason)).map(({ message }) => message.seq);
      }
    }
  }

  async *inPages({ outbox, filter }: OutboxFilter): AsyncGenerator<number[]> {
    const states = unparkedStates(filter);
    if (states.length === 0) return;
    const finder = new MessageFinder(this.reader, outbox, false);
    const first = states.includes('delivered') ? outbox.firstSeq : oldestUnsettled(outbox);
    for (let from = first; from <= outbox.lastSeq; from += STRETCH) {
      const hits = (await pagedLike(this.reader, outbox.id, this.pattern, from, from + STRETCH - 1))
        .filter((message) => states.includes(finder.derivedState(message.seq)) && this.isIn(message, null))
        .map((message) => message.seq);
      const rows = await parkedStates(this.reader, outbox.id, hits);
      yield hits.filter((seq) => !rows.has(seq));
    }
  }

  private isIn({ record, id, fields }: Message, reason: string | null): boolean {
    return [record, id, reason, ...Object.values(fields)].some((value) =>
      String(value ?? '')
        .toLowerCase()
        .includes(this.text),
    );
  }
}

/** Narrows each filter to the messages that have the text. No index helps, so it reads all that the filter matches. */
export async function narrowToText(
  reader: Reader,
  reached: readonly OutboxFilter[],
  text: string,
): Promise<OutboxFilter[]> {
  const search = new TextSearch(reader, text);
  const narrowed: OutboxFilter[] = [];
  let total = 0;
  for (const target of reached) {
    const named = target.filter.seqs && new Set(target.filter.seqs);
    const seqs: number[] = [];
    for (const stretches of [search.inRows(target), search.inPages(target)]) {
      for await (const hits of stretches) {
        seqs.push(...hits.filter((seq) => named?.has(seq) ?? true));
        if (total + seqs.length > MOST_MATCHES) throw tooMany();
      }
    }
    total += seqs.length;
    narrowed.push({ outbox: target.outbox, filter: { ...target.filter, seqs } });
  }
  return narrowed;
}

function tooMany(): Problem {
  const advice = 'Search for more of the text, or filter by destination and cause, which has no limit.';
  return new Problem('invalid-request', `Over ${number(MOST_MATCHES)} messages have this text. ${advice}`);
}
