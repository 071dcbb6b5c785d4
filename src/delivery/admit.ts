import type { Message } from '../model/message.ts';
import { type SizeLimit, unique } from '../runtime/collections.ts';
import type { HandOff } from '../runtime/hand-off.ts';
import type { Transaction } from '../sql/database.ts';
import { type LaneStart, laneStarts, promote, restack } from '../store/lanes.ts';
import { pagesFrom } from '../store/message-pages.ts';
import type { Outbox } from '../store/outboxes.ts';
import { type Parked, parkedAs, parkedStates, saveParked } from '../store/parked.ts';
import type { FailedProbe } from './outage.ts';
import type { Window } from './window.ts';

/** A longer lane is parked, so that one busy record cannot fill the window. */
const LONGEST_LANE = 100;

/** The messages from `next` on: from memory if the subscriber has just left them there, and from the store if not. */
export async function readRun(
  tx: Transaction,
  outbox: Outbox,
  next: number,
  limit: SizeLimit,
  handOff: HandOff<Message>,
): Promise<Message[]> {
  const messages: Message[] = [];
  for (let bytes = 0; messages.length < limit.count && bytes < limit.bytes; ) {
    const page = next + messages.length <= outbox.lastSeq && handOff.take(outbox.name, next + messages.length);
    if (!page) break;
    messages.push(...page.items);
    bytes += page.bytes;
  }
  if (messages.length > 0) return messages;
  const stored = (await pagesFrom(tx, outbox.id, next, limit)).flatMap((page) => page.items);
  handOff.dropBefore(outbox.name, next + stored.length);
  return stored;
}

/**
 * Puts each message in the window, or parks it behind an earlier one of its record. Unless `troubled`, the outbox has
 * no rows that could matter, and none is read. Gives the rows that it added.
 */
export async function admit(
  tx: Transaction,
  { id }: Outbox,
  window: Window,
  messages: readonly Message[],
  troubled: boolean,
  probe?: FailedProbe,
): Promise<Parked[]> {
  const [alreadyParked, lanes] = troubled
    ? await Promise.all([
        parkedStates(
          tx,
          id,
          messages.map(({ seq }) => seq),
        ),
        laneStarts(tx, id, unique(messages.map(({ record }) => record))),
      ])
    : [new Map(), new Map<string, LaneStart>()];

  const rows: Parked[] = [];
  for (const message of messages) {
    const { seq, record } = message;
    if (alreadyParked.has(seq)) continue;
    const lane = lanes.get(record);
    if (lane && lane.first < seq) rows.push(parkedAs(message, (lane.blocker ?? seq) < seq ? 'behind' : 'pending'));
    else if (probe && seq <= probe.expiresUpTo && window.laneLength(record) === 0) {
      rows.push(probe.deadRow(message));
      lanes.set(record, { record, first: seq, blocker: seq });
    } else if (window.laneLength(record) >= LONGEST_LANE) {
      rows.push(parkedAs(message, 'pending'));
      lanes.set(record, { record, first: seq, blocker: lane?.blocker ?? null });
    } else window.add(message);
  }

  const recordsIn = (state: Parked['state']): string[] =>
    unique(rows.filter((row) => row.state === state).map((row) => row.message.record));
  saveParked(tx, id, rows);
  restack(tx, id, recordsIn('dead'));
  promote(tx, id, recordsIn('pending'));
  return rows;
}
