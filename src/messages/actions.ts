import { OutboxWriter } from '../delivery/outbox-writer.ts';
import { unique } from '../runtime/collections.ts';
import type { Transaction } from '../sql/database.ts';
import { lockChannel } from '../store/channels.ts';
import { restack } from '../store/lanes.ts';
import { pagedMessages } from '../store/message-pages.ts';
import { lockOutbox, type Outbox, outboxTopic, updateOutbox } from '../store/outboxes.ts';
import { parkedAs, parkedStates, saveParked } from '../store/parked.ts';
import {
  discardHeld,
  discardRows,
  hurryRows,
  releaseRows,
  requeueRows,
  type Unblocked,
} from '../store/parked-actions.ts';
import { loadRecords, saveRecords } from '../store/records.ts';
import { loadChannelSetup } from '../subscriber/channel-setup.ts';
import { reconsider } from '../subscriber/refresh.ts';
import { type Allowance, allowances, type Counted, moreThanConfirmed } from './confirmation.ts';
import { isNamed, type MessageFilter, type MessageFinder, type MessageState } from './finder.ts';
import { type MessageParts, requireCurrentConfig } from './parts.ts';
import { resolveSearch, type Search } from './search.ts';
import { finderFor, resolveSelection } from './selection.ts';

interface Request extends Search {
  readonly confirmed?: readonly Counted[];
}

interface Chunk {
  readonly tx: Transaction;
  readonly finder: MessageFinder;
  readonly outbox: Outbox;
  readonly filter: MessageFilter;
  readonly seqs: readonly number[];
  readonly now: number;
}

interface Action {
  readonly takes: readonly MessageState[];
  /** It cannot be undone, so it must not take one message in the place of another that was confirmed. */
  readonly final?: boolean;
  readonly changesRecords?: boolean;
  /** Gives how many messages it changed. */
  act(chunk: Chunk): Promise<number>;
}

/** Small enough that delivery goes on between the chunks of a large action. */
const CHUNK = 2000;

export function requestProbe(tx: Transaction, outbox: Outbox): void {
  updateOutbox(tx, outbox, { probeRequests: outbox.probeRequests + 1 });
}

function restackShared(tx: Transaction, outbox: Outbox, rows: readonly Unblocked[]): number {
  restack(tx, outbox.id, unique(rows.filter(({ due }) => due === null).map(({ record }) => record)));
  return rows.length;
}

async function requeue({ tx, outbox, seqs }: Chunk): Promise<number> {
  requestProbe(tx, outbox);
  return restackShared(tx, outbox, await requeueRows(tx, outbox.id, seqs));
}

async function retry({ tx, outbox, seqs, now }: Chunk): Promise<number> {
  await hurryRows(tx, outbox.id, seqs, now);
  requestProbe(tx, outbox);
  return seqs.length;
}

async function release({ tx, outbox, seqs }: Chunk): Promise<number> {
  return restackShared(tx, outbox, await releaseRows(tx, outbox.id, seqs));
}

async function discard({ tx, finder, outbox, filter, seqs, now }: Chunk): Promise<number> {
  const parked = await parkedStates(tx, outbox.id, seqs);
  const records = await discardRows(tx, outbox.id, seqs, now);
  const unparked = seqs.filter((seq) => !parked.has(seq));
  for (const run of await finder.runsOf(unparked)) {
    const messages = await pagedMessages(tx, outbox.id, run);
    const rows = messages.map((message) => parkedAs(message, 'discarded', { endedAt: now }));
    saveParked(tx, outbox.id, rows);
  }
  // Left for a later chunk, these would be free to go before their turn to be discarded came.
  const takesAllHeld = filter.states.includes('held') && !filter.seqs && filter.code === undefined;
  const upTo = filter.upTo ?? outbox.lastSeq;
  const followers = takesAllHeld ? await discardHeld(tx, outbox.id, unique(records), upTo, now) : [];
  restack(tx, outbox.id, unique(records));
  updateOutbox(tx, outbox, { revision: outbox.revision + 1 });
  return records.length + unparked.length + followers.length;
}

/** What an admin can do to messages. Each method gives how many it changed. */
export class MessageActions {
  constructor(private readonly parts: MessageParts) {}

  /** With `fresh`, each record's waiting messages become one that has its current values. */
  requeue(request: Request, fresh: boolean): Promise<number> {
    const act = fresh ? (chunk: Chunk) => this.refresh(chunk) : requeue;
    return this.carryOut(request, { takes: ['dead'], changesRecords: fresh, act });
  }

  retry(request: Request): Promise<number> {
    return this.carryOut(request, { takes: ['pending'], act: retry });
  }

  /** A message that only waits behind another is not released: that would take it out of order. */
  release(request: Request): Promise<number> {
    return this.carryOut(request, { takes: ['held'], final: true, act: release });
  }

  discard(request: Request, takes: readonly MessageState[]): Promise<number> {
    return this.carryOut(request, { takes, final: true, act: discard });
  }

  private async refresh(chunk: Chunk): Promise<number> {
    const { tx, finder, outbox, seqs, now } = chunk;
    const { config, postbox } = this.parts;
    const channel = config.channels.get(outbox.channel);
    if (channel?.kind !== 'object') return requeue(chunk);
    await requireCurrentConfig(tx, config);
    const setup = await loadChannelSetup(tx, config, channel);
    let count = 0;
    for (const run of await finder.runsOf(seqs)) {
      const rows = await requeueRows(tx, outbox.id, run);
      const writer = new OutboxWriter(tx, await lockOutbox(tx, outbox.id), postbox, now);
      const records = await loadRecords(tx, setup.id, unique(rows.map(({ record }) => record)));
      saveRecords(tx, setup.id, await reconsider(tx, setup, writer, records, 'refresh', now));
      count += restackShared(tx, outbox, rows);
    }
    requestProbe(tx, outbox);
    return count;
  }

  private async carryOut({ confirmed, ...search }: Request, action: Action): Promise<number> {
    const { db, config } = this.parts;
    const selection = await resolveSearch(this.parts, search, action.takes);
    const allowed = await db.read(async (reader) => {
      const all = allowances(await resolveSelection(reader, selection, action.takes), confirmed);
      for (const allowance of confirmed && action.final ? all : []) {
        const found = await finderFor(reader, allowance.outbox, config).count(allowance.filter);
        if (found > allowance.most) throw moreThanConfirmed(allowance, found);
      }
      return all;
    });
    let count = 0;
    for (const allowance of allowed) count += await this.inChunks(allowance, action);
    return count;
  }

  private async inChunks({ outbox: asked, filter, most }: Allowance, action: Action): Promise<number> {
    const { db, config, clock } = this.parts;
    let count = 0;
    for (let after: number | undefined = 0; after !== undefined && count < most; ) {
      const start: number = after;
      const limit = Math.min(isNamed(filter) ? Number.POSITIVE_INFINITY : CHUNK, most - count);
      after = await db.transaction(async (tx) => {
        if (action.changesRecords) await lockChannel(tx, asked.channel);
        const outbox = await lockOutbox(tx, asked.id);
        const finder = finderFor(tx, outbox, config);
        const seqs = await finder.seqs(filter, start, limit);
        if (seqs.length > 0) count += await action.act({ tx, finder, outbox, filter, seqs, now: clock.now() });
        return seqs.length === limit ? seqs.at(-1) : undefined;
      });
      db.signals.send(outboxTopic(asked));
    }
    return count;
  }
}
