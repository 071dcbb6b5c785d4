import { number } from '../model/counts.ts';
import { notificationId } from '../model/ids.ts';
import { Problem } from '../model/problem.ts';
import type { Reader } from '../sql/database.ts';
import type { Parked } from '../store/parked.ts';
import { pagedLike, rowsLike } from '../store/parked-search.ts';
import { isNamed, type MessageFilter, type MessageFinder, type MessageState, unparkedStates } from './finder.ts';
import type { MessageParts } from './parts.ts';
import { finderFor, findOutbox, resolveSelection, type Selection } from './selection.ts';

export interface Search extends Selection {
  /** Text in the record's ID, one of its values or the reason, in any letter case. */
  readonly search?: string;
}

/** An action takes a search's matches in one transaction, as it does a list of IDs. */
const MOST_MATCHES = 10_000;
const STRETCH = 10_000;

/** What JSON escapes, what LIKE gives a meaning, and the letters that SQLite cannot put in lower case. */
const NOT_LITERAL = /["\\%_\p{Cc}]|(?![a-z])\p{Cased}/gu;

function hasText({ message: { record, id, fields }, reason }: Parked, text: string): boolean {
  return [record, id, reason, ...Object.values(fields)].some((value) => `${value ?? ''}`.toLowerCase().includes(text));
}

/** Of the next stretch of matches, those whose stored JSON may have the text. That has names and times too. */
async function nextSuspects(
  reader: Reader,
  finder: MessageFinder,
  filter: MessageFilter,
  after: number,
  text: string,
): Promise<{ seqs: number[]; last?: number }> {
  if (isNamed(filter)) return { seqs: await finder.seqs(filter, 0, Number.POSITIVE_INFINITY) };
  const [first] = await finder.seqs(filter, after, 1);
  if (first === undefined) return { seqs: [] };
  const last = first + STRETCH - 1;
  const stretch = { outbox: finder.outbox.id, first, last, pattern: `%${text.replace(NOT_LITERAL, '%')}%` };
  const paged = unparkedStates(filter).length > 0 ? await pagedLike(reader, stretch) : [];
  const seqs = [...(await rowsLike(reader, stretch)), ...paged];
  return { seqs: await finder.seqs({ ...filter, seqs }, 0, STRETCH), last };
}

/**
 * Puts the IDs of its matches in the place of a search. No index helps, so it reads all that the rest of the selection
 * matches. Each stretch is a read of its own, so that the embedded store's other reads go on.
 */
export async function resolveSearch(
  { db, config }: Pick<MessageParts, 'db' | 'config'>,
  { search, ...selection }: Search,
  states: readonly MessageState[],
): Promise<Selection> {
  if (search === undefined) return selection;
  const text = search.toLowerCase();
  const ids: string[] = [];
  for (const { outbox, filter } of await db.read((reader) => resolveSelection(reader, selection, states))) {
    for (let after: number | undefined = 0; after !== undefined; ) {
      const start: number = after;
      after = await db.read(async (reader) => {
        const finder = finderFor(reader, await findOutbox(reader, outbox.name), config);
        const { seqs, last } = await nextSuspects(reader, finder, filter, start, text);
        for (const run of await finder.runsOf(seqs)) {
          const found = (await finder.load(run)).filter((row) => hasText(row, text));
          ids.push(...found.map(({ message }) => notificationId(outbox.tag, message.seq)));
          if (ids.length > MOST_MATCHES) throw tooMany();
        }
        return last;
      });
    }
  }
  return { ...selection, ids };
}

function tooMany(): Problem {
  const advice = 'Search for more of the text, or filter by destination and cause, which has no limit.';
  return new Problem('invalid-request', `Over ${number(MOST_MATCHES)} messages have this text. ${advice}`);
}
