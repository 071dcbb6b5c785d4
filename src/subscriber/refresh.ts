import type { Draft, Hold, OutboxWriter } from '../delivery/outbox-writer.ts';
import type { Message } from '../model/message.ts';
import { type StoredRecord, sameValues, unknownAmong } from '../model/record.ts';
import { printable } from '../model/values.ts';
import { type Firing, RuleFailure } from '../rules/rule-set.ts';
import { groupBy } from '../runtime/collections.ts';
import type { Transaction } from '../sql/database.ts';
import { firstsHeld, loadLanes, restack } from '../store/lanes.ts';
import { pagedMessages } from '../store/message-pages.ts';
import { oldestUnsettled } from '../store/outboxes.ts';
import { type Parked, parkedAs, parkedStates } from '../store/parked.ts';
import type { Records } from '../store/records.ts';
import { decodeSeqs } from '../store/seq-ranges.ts';
import type { ChannelSetup } from './channel-setup.ts';
import { holdOn } from './holds.ts';

const isDelete = (row: Parked): boolean => row.message.change === 'DELETE';

/** One record's waiting messages to one destination, oldest first, and the two ways in which they are reconsidered. */
class Waiting {
  constructor(
    private readonly setup: ChannelSetup,
    private readonly writer: OutboxWriter,
    private readonly id: string,
    private readonly record: StoredRecord,
    private readonly rows: readonly Parked[],
    private readonly now: number,
  ) {}

  /** Lets the held messages go if nothing holds them any longer: as they are, or refreshed if the values have changed. */
  lift(): void {
    const held = this.rows.filter((row) => row.state === 'held');
    const changes = held.filter((row) => !isDelete(row));
    const firing = this.retest(changes);
    const hold = this.holdFor(firing?.unknown ?? []);
    if (hold) {
      for (const row of changes) if (row.reason !== hold.reason) this.writer.change({ ...row, ...hold });
      return;
    }
    if (unknownAmong(this.record, this.setup.rules.needs(this.writer.outbox.name)).length === 0) {
      this.release(held.filter(isDelete));
    }
    if (!firing) this.supersede(changes);
    else if (changes.every(({ message }) => carries(message, firing))) this.release(changes);
    else this.replace(firing, undefined);
  }

  /** Whether the rows are still held for the reason that they give. */
  staysHeld(): boolean {
    try {
      const hold = this.holdFor(this.retest(this.rows)?.unknown ?? []);
      return this.rows.every((row) => !isDelete(row) && row.reason === hold?.reason);
    } catch (error) {
      if (error instanceof RuleFailure) return false;
      throw error;
    }
  }

  /** Replaces the messages with one that has the current values. */
  refresh(): void {
    const changes = this.rows.filter((row) => !isDelete(row));
    const firing = this.retest(changes);
    if (firing) this.replace(firing, this.holdFor(firing.unknown));
    else this.supersede(changes);
  }

  private retest(rows: readonly Parked[]): Firing | undefined {
    if (this.record.deleted) return undefined;
    const messages = rows.map((row) => row.message);
    return this.setup.rules.retest(this.writer.outbox.name, this.id, this.record, messages);
  }

  private holdFor(unknown: readonly string[]): Hold | undefined {
    return holdOn(this.setup.keys, this.record.duplicateOn, this.record, unknown);
  }

  private replace({ fields, rules, history }: Firing, hold: Hold | undefined): void {
    const newest = this.rows.at(-1) as Parked;
    // A listener that has not heard of the record must still be told that it is new.
    const change = this.rows[this.rows.findLastIndex(isDelete) + 1]?.message.change ?? 'UPDATE';
    const { replayId } = this.record;
    const draft: Draft = { record: this.id, replayId, change, time: newest.message.time, fields, rules, history };

    // Listeners drop an ID that they have met, so only a message that cannot have been sent takes new values.
    const unsent =
      newest.message.seq > this.writer.outbox.lastSeq ||
      (newest.attempts === 0 && (newest.state === 'held' || newest.state === 'behind'));
    const kept = unsent && !isDelete(newest) ? newest : undefined;
    if (kept) this.writer.change(parkedAs({ ...kept.message, ...draft }, hold ? 'held' : 'pending', hold));
    else this.writer.add(draft, this.record, hold);
    this.supersede(
      this.rows.filter((row) => row !== kept && !isDelete(row)),
      'A later message has the current values.',
    );
  }

  private release(rows: readonly Parked[]): void {
    for (const row of rows) this.writer.change({ ...row, state: 'pending', code: null, reason: null });
  }

  private supersede(rows: readonly Parked[], why?: string): void {
    const reason = why ?? (this.record.deleted ? 'The record was deleted.' : 'The record no longer meets the rule.');
    for (const row of rows)
      this.writer.change({ ...row, state: 'superseded', due: null, code: null, reason, endedAt: this.now });
  }
}

function carries(message: Message, { fields }: Firing): boolean {
  return sameValues(message.fields, fields, [...Object.keys(message.fields), ...Object.keys(fields)]);
}

/** The records' messages that are pending on the happy path, in the form of rows. */
async function unparked(
  tx: Transaction,
  { outbox }: OutboxWriter,
  records: readonly StoredRecord[],
): Promise<Parked[]> {
  const floor = oldestUnsettled(outbox);
  const heads = records.map((record) => record.heads?.[outbox.id] ?? 0).filter((seq) => seq >= floor);
  const open = new Set(decodeSeqs(outbox.open));
  const chains = await pagedMessages(tx, outbox.id, heads, floor);
  const unsettled = chains.filter(({ seq }) => seq >= outbox.next || open.has(seq));
  const parked = await parkedStates(
    tx,
    outbox.id,
    unsettled.map(({ seq }) => seq),
  );
  return unsettled.filter(({ seq }) => !parked.has(seq)).map((message) => parkedAs(message, 'pending'));
}

/** The records whose holds may have changed, judged by their oldest, so that a long lane is not read at each event. */
async function mayLift(
  tx: Transaction,
  setup: ChannelSetup,
  writer: OutboxWriter,
  records: Records,
  now: number,
): Promise<string[]> {
  return (await firstsHeld(tx, writer.outbox.id, [...records.keys()])).flatMap((row) => {
    const id = row.message.record;
    return new Waiting(setup, writer, id, records.get(id) as StoredRecord, [row], now).staysHeld() ? [] : [id];
  });
}

/**
 * Lifts the holds of records, or refreshes them, in one outbox. Needs the channel's lock and the outbox's. Gives the
 * records that it looked at, which the caller saves, since a new message moves its record's head.
 */
export async function reconsider(
  tx: Transaction,
  setup: ChannelSetup,
  writer: OutboxWriter,
  records: Records,
  how: 'lift' | 'refresh',
  now: number,
): Promise<Records> {
  const ids = how === 'lift' ? await mayLift(tx, setup, writer, records, now) : [...records.keys()];
  if (ids.length === 0) return new Map();
  const lanes = groupBy(await loadLanes(tx, writer.outbox.id, ids), (row) => row.message.record);
  const concerned: Records = new Map([...records].filter(([id]) => lanes.has(id)));

  const others = groupBy(await unparked(tx, writer, [...concerned.values()]), (row) => row.message.record);
  for (const [id, record] of concerned) {
    const rows = [...(lanes.get(id) ?? []), ...(others.get(id) ?? [])].sort((a, b) => a.message.seq - b.message.seq);
    try {
      new Waiting(setup, writer, id, record, rows, now)[how]();
    } catch (error) {
      if (!(error instanceof RuleFailure)) throw error;
      // With no answer from the rule, the messages stay as they are, and the held ones say why.
      for (const row of rows) if (row.state === 'held') writer.change({ ...row, reason: printable(error.message) });
    }
  }
  writer.flush();
  restack(tx, writer.outbox.id, [...concerned.keys()]);
  return concerned;
}
