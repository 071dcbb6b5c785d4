import type { Logger } from 'pino';
import type { Config } from '../config/config.ts';
import { OutboxWriter, type Postbox } from '../delivery/outbox-writer.ts';
import type { Clock } from '../runtime/clock.ts';
import type { HandOff } from '../runtime/hand-off.ts';
import type { Loop } from '../runtime/loop.ts';
import type { Slots } from '../runtime/slots.ts';
import type { Database, Transaction } from '../sql/database.ts';
import { type ChannelRow, lockChannel } from '../store/channels.ts';
import { checkConfigIsCurrent } from '../store/configs.ts';
import { DeferredIndexes } from '../store/deferred-index.ts';
import type { HashFilter } from '../store/hash-filter.ts';
import { heldRecords } from '../store/lanes.ts';
import { lockOutbox } from '../store/outboxes.ts';
import { checkFence, type Fence } from '../store/owners.ts';
import { loadRecords, saveRecords } from '../store/records.ts';
import { syncKeysStep } from '../unicity/key-indexes.ts';
import { type ChannelSetup, loadChannelSetup } from './channel-setup.ts';
import { Intake } from './intake.ts';
import { logRun } from './log-run.ts';
import { Run } from './process-run.ts';
import { reconsider } from './refresh.ts';
import type { Stream, StreamEntry } from './stream.ts';

export interface SubscriberParts {
  readonly config: Config;
  readonly db: Database;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly events: HandOff<StreamEntry>;
  readonly postbox: Postbox;
  readonly hashes: HashFilter;
  /** Bounds how many channels have a run in memory, however many are behind. */
  readonly runs: Slots;
}

/** Processes one channel's events in order, for as long as this node owns the channel. */
export class Subscriber {
  private readonly indexes: DeferredIndexes;
  private cursor = 0;

  constructor(
    private readonly parts: SubscriberParts,
    private readonly stream: Stream,
    private readonly fence: Fence,
    private readonly loop: Loop,
  ) {
    this.indexes = new DeferredIndexes(parts.hashes);
  }

  async run(): Promise<void> {
    const { parts, stream, loop } = this;
    this.cursor = (await stream.verify()).row.cursor;
    const setup = await this.catchUpWithConfig();
    const intake = new Intake(stream, parts.events, loop, parts.db.signals, this.cursor);
    try {
      while (await intake.hasMore()) await parts.runs.run(() => this.processRun(setup, intake), loop.signal);
    } finally {
      intake.close();
    }
  }

  private async processRun(setup: ChannelSetup, intake: Intake): Promise<void> {
    const entries = await intake.take();
    if (entries.length === 0) return;
    const { clock, db, logger, postbox } = this.parts;
    const rejections = await db.transaction(async (tx) => {
      const locking = this.lock(tx).then((row) => {
        if (row.cursor !== this.cursor) throw new Error(`The cursor of ${setup.name} was moved`);
        return row;
      });
      const rejected = await new Run(tx, setup, this.indexes, postbox, clock.now()).process(entries, locking);
      intake.committing();
      return rejected;
    });
    this.loop.progress();
    logRun(logger, setup.name, entries, rejections);
    this.cursor = (entries.at(-1) as StreamEntry).replayId;
    db.signals.send(this.stream.processedTopic);
  }

  /** The config may have changed since the channel's last run: keys come and go, and so do the grounds for holds. */
  private async catchUpWithConfig(): Promise<ChannelSetup> {
    const { config, clock } = this.parts;
    const { channel } = this.stream;
    for (let more = true; more && this.loop.running; ) {
      more = await this.locked((tx, row) => syncKeysStep(tx, channel, row.id, this.indexes, clock.now()));
    }
    const setup = await this.locked((tx) => loadChannelSetup(tx, config, channel));
    for (const outbox of setup.outboxes) {
      for (let after: number | undefined = 0; after !== undefined && this.loop.running; ) {
        const start: number = after;
        after = await this.locked((tx) => this.reviewHolds(tx, setup, outbox, start));
      }
    }
    return setup;
  }

  /** Reviews some of the messages that are held after a seq, and gives where to go on. */
  private async reviewHolds(
    tx: Transaction,
    setup: ChannelSetup,
    id: number,
    after: number,
  ): Promise<number | undefined> {
    const held = await heldRecords(tx, id, after);
    if (held.length === 0) return undefined;
    const now = this.parts.clock.now();
    const writer = new OutboxWriter(tx, await lockOutbox(tx, id), this.parts.postbox, now);
    const records = await loadRecords(tx, setup.id, [...new Set(held.map(({ record }) => record))]);
    saveRecords(tx, setup.id, await reconsider(tx, setup, writer, records, 'lift', now));
    return held.at(-1)?.seq;
  }

  private async locked<T>(work: (tx: Transaction, row: ChannelRow) => Promise<T>): Promise<T> {
    const result = await this.parts.db.transaction(async (tx) => work(tx, await this.lock(tx)));
    this.loop.progress();
    return result;
  }

  private async lock(tx: Transaction): Promise<ChannelRow> {
    const [, row] = await Promise.all([
      checkFence(tx, this.fence),
      lockChannel(tx, this.stream.channel.name),
      checkConfigIsCurrent(tx, this.parts.config.digest),
    ]);
    return row;
  }
}
