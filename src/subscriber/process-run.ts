import { OutboxWriter, type Postbox } from '../delivery/outbox-writer.ts';
import type { Channel } from '../model/channel.ts';
import type { Event } from '../model/event.ts';
import { MAX_ID_LENGTH } from '../model/field-types.ts';
import type { StoredRecord } from '../model/record.ts';
import type { Transaction } from '../sql/database.ts';
import { advanceCursor, type ChannelRow } from '../store/channels.ts';
import type { DeferredIndexes } from '../store/deferred-index.ts';
import { saveNotes } from '../store/event-notes.ts';
import { lockOutboxes } from '../store/outboxes.ts';
import { addRecords, loadRecords, type Records, saveRecords } from '../store/records.ts';
import { saveSightings, sightingsOf, takeSightings } from '../store/seen-events.ts';
import { removeSetAside } from '../store/set-aside.ts';
import { addToSharedChannel } from '../store/shared-channel.ts';
import { KeyLedger } from '../unicity/key-ledger.ts';
import { type Rejection, setAside, settleFindings } from '../unicity/primary-keys.ts';
import type { ChannelSetup } from './channel-setup.ts';
import { type Applied, decide, type Known } from './decide.ts';
import { holdOn } from './holds.ts';
import { reconsider } from './refresh.ts';
import { eventIdHash, Repeats } from './repeats.ts';
import type { StreamEntry } from './stream.ts';

/** What a platform event is ordered by, where that is not its own ID. */
function orderValue({ orderBy }: Channel, event: Event): string | undefined {
  const value = orderBy === undefined ? null : (event.fields[orderBy] ?? null);
  // Values that agree this far share an order, which is only stricter than was asked.
  return value === null ? undefined : String(value).slice(0, MAX_ID_LENGTH).toWellFormed();
}

/** Gives a run of events all of its effects in one transaction, so that a crash neither loses nor doubles any. */
export class Run {
  private readonly ledgers: KeyLedger[];
  private readonly writers = new Map<string, OutboxWriter>();
  private readonly created: Records = new Map();
  private readonly touched: Records = new Map();
  /** The records on which a hold may have lifted. */
  private readonly suspects: Records = new Map();

  constructor(
    private readonly tx: Transaction,
    private readonly setup: ChannelSetup,
    private readonly indexes: DeferredIndexes,
    private readonly postbox: Postbox,
    private readonly now: number,
  ) {
    this.ledgers = setup.keys.map((key) => new KeyLedger(setup, key, indexes));
  }

  /** The channel's lock has been asked for, and the first reads travel behind it. Gives the events that it set aside. */
  async process(entries: readonly StreamEntry[], locking: Promise<ChannelRow>): Promise<Rejection[]> {
    const { tx, setup, now } = this;
    const [row, known] = await Promise.all([locking, this.loadKnown(entries)]);
    const { applied, rejections, notes, counts } = decide(setup.channel, setup.rules, entries, known);

    await Promise.all([...this.ledgers.map((ledger) => this.loadKeys(ledger, applied)), this.openOutboxes()]);
    for (const change of applied) this.carryOut(change);
    for (const ledger of this.ledgers) await this.passOnKeys(ledger, known.records);
    await this.liftHolds();

    addRecords(tx, setup.id, this.created);
    saveRecords(tx, setup.id, this.touched);
    // The store takes longer over records than over pages, so it starts on them first.
    for (const writer of this.writers.values()) writer.flush();
    saveSightings(tx, this.indexes.of(sightingsOf(setup.id)), known.repeats.added);
    saveNotes(tx, setup.id, notes);
    await setAside(tx, setup, rejections, now);
    const last = entries.at(-1) as StreamEntry;
    advanceCursor(tx, setup.id, last.replayId, last.event.eventId, counts);
    if (setup.channel.kind === 'object') addToSharedChannel(tx, setup.id, row.cursor + 1, last.replayId);
    return rejections;
  }

  private async loadKnown(entries: readonly StreamEntry[]): Promise<Known> {
    const { id: channel } = this.setup;
    const ids = new Set<string>();
    const hashes: number[] = [];
    const replayIds: number[] = [];
    for (const { event } of entries) {
      if (this.setup.channel.kind === 'object') ids.add(event.id);
      if (event.repeatable) hashes.push(eventIdHash(event));
      if (event.origin.applies !== undefined) replayIds.push(event.origin.applies);
    }
    const [records, sightings, removed] = await Promise.all([
      loadRecords(this.tx, channel, [...ids]),
      takeSightings(this.tx, this.indexes.of(sightingsOf(channel)), hashes),
      replayIds.length > 0 ? removeSetAside(this.tx, { channel, replayIds }) : [],
    ]);
    await settleFindings(this.tx, removed, this.now);
    return { records, repeats: new Repeats(sightings), applicable: new Set(removed.map(({ replayId }) => replayId)) };
  }

  private loadKeys(ledger: KeyLedger, applied: readonly Applied[]): Promise<void> {
    for (const { stored, transition } of applied) ledger.expect(stored, transition.after);
    return ledger.load(this.tx);
  }

  private async openOutboxes(): Promise<void> {
    for (const outbox of await lockOutboxes(this.tx, this.setup.outboxes)) {
      this.writers.set(outbox.name, new OutboxWriter(this.tx, outbox, this.postbox, this.now));
    }
  }

  private carryOut({ replayId, event, record, stored, transition, firings }: Applied): void {
    const { id, time } = event;
    const { change, after } = transition;
    if (record) {
      if (!stored) this.created.set(id, record);
      else this.touch(id, record);
      if (record.duplicateOn || stored?.incomplete) this.suspects.set(id, record);
      for (const ledger of this.ledgers) ledger.move(id, record, stored, after, replayId);
    }
    const lane = orderValue(this.setup.channel, event);
    for (const { destination, fields, rules, history, unknown } of firings) {
      const draft = { record: lane ?? id, id: lane && id, replayId, change, time, fields, rules, history };
      const hold = holdOn(this.setup.keys, record?.duplicateOn, after, unknown);
      (this.writers.get(destination) as OutboxWriter).add(draft, record, hold);
    }
  }

  private async passOnKeys(ledger: KeyLedger, loaded: Records): Promise<void> {
    const heirs = await ledger.save(this.tx, this.now);
    const others = await loadRecords(
      this.tx,
      this.setup.id,
      heirs.filter((id) => !loaded.has(id)),
    );
    for (const [id, record] of others) loaded.set(id, record);
    for (const id of heirs) {
      const record = loaded.get(id) as StoredRecord;
      ledger.acquit(record);
      this.touch(id, record);
      this.suspects.set(id, record);
    }
  }

  private touch(id: string, record: StoredRecord): void {
    if (!this.created.has(id)) this.touched.set(id, record);
  }

  private async liftHolds(): Promise<void> {
    // A record that is still a duplicate may have a long lane, which is not worth reading at each of its events.
    const free = [...this.suspects].filter(([, record]) => !holdOn(this.setup.keys, record.duplicateOn, record, []));
    if (free.length === 0) return;
    for (const writer of this.writers.values()) {
      writer.flush();
      await reconsider(this.tx, this.setup, writer, new Map(free), 'lift', this.now);
    }
  }
}
