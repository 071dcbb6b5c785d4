import type { Config } from '../config/config.ts';
import { OutboxWriter, type Postbox } from '../delivery/outbox-writer.ts';
import { Problem } from '../model/problem.ts';
import type { Clock } from '../runtime/clock.ts';
import { unique } from '../runtime/collections.ts';
import type { Database, Transaction } from '../sql/database.ts';
import { lockChannel } from '../store/channels.ts';
import { currentConfig } from '../store/configs.ts';
import { restack } from '../store/lanes.ts';
import { pagedMessages } from '../store/message-pages.ts';
import { lockOutbox, type Outbox, outboxTopic, updateOutbox } from '../store/outboxes.ts';
import { parkedAs, parkedStates, saveParked } from '../store/parked.ts';
import { discardHeld, discardRows, hurryRows, releaseRows, requeueRows } from '../store/parked-actions.ts';
import { loadRecords, saveRecords } from '../store/records.ts';
import { loadChannelSetup } from '../subscriber/channel-setup.ts';
import { reconsider } from '../subscriber/refresh.ts';
import type { MessageFilter, MessageState } from './finder.ts';
import { finderFor, resolveSelection, type Selection } from './selection.ts';

export interface ActionParts {
  readonly config: Config;
  readonly db: Database;
  readonly clock: Clock;
  readonly postbox: Postbox;
}

interface Chunk {
  readonly tx: Transaction;
  readonly outbox: Outbox;
  readonly filter: MessageFilter;
  readonly seqs: readonly number[];
  readonly now: number;
}

/** Small enough that delivery goes on between the chunks of a large action. */
const CHUNK = 2000;

/** What an admin can do to messages. Each method gives how many it changed. */
export class MessageActions {
  constructor(private readonly parts: ActionParts) {}

  /** With `fresh`, each record's waiting messages become one that has its current values. */
  requeue(selection: Selection, fresh: boolean): Promise<number> {
    return this.inChunks(selection, ['dead'], fresh, async ({ tx, outbox, seqs, now }) => {
      const records = await requeueRows(tx, outbox.id, seqs);
      if (fresh) await this.refresh(tx, outbox, unique(records), now);
      restack(tx, outbox.id, unique(records));
      requestProbe(tx, outbox);
      return records.length;
    });
  }

  retry(selection: Selection): Promise<number> {
    return this.inChunks(selection, ['pending'], false, async ({ tx, outbox, seqs, now }) => {
      await hurryRows(tx, outbox.id, seqs, now);
      requestProbe(tx, outbox);
      return seqs.length;
    });
  }

  /** A message that only waits behind another is not released: that would take it out of order. */
  release(selection: Selection): Promise<number> {
    return this.inChunks(selection, ['held'], false, async ({ tx, outbox, seqs }) => {
      const records = await releaseRows(tx, outbox.id, seqs);
      restack(tx, outbox.id, unique(records));
      return records.length;
    });
  }

  discard(selection: Selection, states: readonly MessageState[]): Promise<number> {
    return this.inChunks(selection, states, false, async ({ tx, outbox, filter, seqs, now }) => {
      const parked = await parkedStates(tx, outbox.id, seqs);
      const records = await discardRows(tx, outbox.id, seqs, now);
      const others = await pagedMessages(
        tx,
        outbox.id,
        seqs.filter((seq) => !parked.has(seq)),
      );
      saveParked(
        tx,
        outbox.id,
        others.map((message) => parkedAs(message, 'discarded', { endedAt: now })),
      );
      // Left for a later chunk, these would be free to go before their turn to be discarded came.
      const takesAllHeld = filter.states.includes('held') && !filter.seqs && filter.code === undefined;
      const followers = takesAllHeld ? await discardHeld(tx, outbox.id, unique(records), now) : [];
      restack(tx, outbox.id, unique(records));
      updateOutbox(tx, outbox, { revision: outbox.revision + 1 });
      return records.length + others.length + followers.length;
    });
  }

  private async refresh(tx: Transaction, outbox: Outbox, ids: readonly string[], now: number): Promise<void> {
    const { config, postbox } = this.parts;
    const channel = config.channels.get(outbox.channel);
    if (channel?.kind !== 'object') return;
    if ((await currentConfig(tx)) !== config.digest)
      throw new Problem('wrong-state', 'This node has an older config. Ask another, or reload this one.');
    const setup = await loadChannelSetup(tx, config, channel);
    const writer = new OutboxWriter(tx, outbox, postbox, now);
    const records = await loadRecords(tx, setup.id, ids);
    saveRecords(tx, setup.id, await reconsider(tx, setup, writer, records, 'refresh', now));
  }

  private async inChunks(
    selection: Selection,
    states: readonly MessageState[],
    changesRecords: boolean,
    act: (chunk: Chunk) => Promise<number>,
  ): Promise<number> {
    const { db, config, clock } = this.parts;
    let count = 0;
    for (const { outbox: found, filter } of await db.read((reader) => resolveSelection(reader, selection, states))) {
      const limit = filter.seqs || filter.record !== undefined ? Number.MAX_SAFE_INTEGER : CHUNK;
      for (let after: number | undefined = 0; after !== undefined; ) {
        const start: number = after;
        after = await db.transaction(async (tx) => {
          if (changesRecords) await lockChannel(tx, found.channel);
          const outbox = await lockOutbox(tx, found.id);
          // What was added since the admin asked is not theirs to change.
          const matches = await finderFor(tx, outbox, config).seqs(filter, start, limit);
          const seqs = matches.filter((seq) => seq <= found.lastSeq);
          if (seqs.length > 0) count += await act({ tx, outbox, filter, seqs, now: clock.now() });
          return seqs.length === limit ? seqs.at(-1) : undefined;
        });
        db.signals.send(outboxTopic(found));
      }
    }
    return count;
  }
}

export function requestProbe(tx: Transaction, outbox: Outbox): void {
  updateOutbox(tx, outbox, { probeRequests: outbox.probeRequests + 1 });
}
