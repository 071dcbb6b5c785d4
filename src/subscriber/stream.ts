import type { ChannelLog, LogEntry, ReadLimit } from '../log/event-log.ts';
import { GroupCommit } from '../log/group-commit.ts';
import type { Channel } from '../model/channel.ts';
import type { Event, NumberedEvent } from '../model/event.ts';
import { type Era, locate } from '../model/numbering.ts';
import { messageOf, Problem } from '../model/problem.ts';
import type { Meter } from '../runtime/meter.ts';
import type { Database } from '../sql/database.ts';
import { lockChannel, rebaseChannel, registerChannel } from '../store/channels.ts';
import { type LogMatch, matchLog } from './log-match.ts';

/** Where the log holds something unreadable, `event` is an empty stand-in. */
export interface StreamEntry extends NumberedEvent {
  readonly unreadable?: string;
}

/** The channel's subscriber, when it runs on this node. */
export interface LocalSubscriber {
  /** Resolves when it can take more without falling out of the hand-off, or has kept a publisher long enough. */
  room(): Promise<void> | undefined;
  appended(entries: readonly StreamEntry[], bytes: number): void;
}

/** The lost log may have given out replay IDs past the cursor, so a rebase leaves a gap that it cannot have filled. */
const REBASE_GAP = 1_000_000_000;

const BLANK: Event = { v: 1, eventId: '', id: '', change: 'create', fields: {}, time: 0, origin: { by: 'unknown' } };

/** One channel's log in terms of replay IDs. It takes no events while the log does not match the store. */
export class Stream {
  /** Replay ID = base + offset + 1. */
  base = 0;
  eras: readonly Era[] = [];
  /** The highest replay ID that this node knows of. */
  head = 0;
  /** How many events are on their way into the log. */
  appending = 0;
  subscriber?: LocalSubscriber;
  /** Readers that follow the channel closely, and so need not read back what this node appends. */
  readonly followers = new Set<Pick<LocalSubscriber, 'appended'>>();
  private trusted = false;
  private readonly commits = new GroupCommit((events, bytes) => this.write(events, bytes));

  /** Sent when the subscriber has processed events. */
  readonly processedTopic: string;
  /** Sent when a node that does not run the subscriber has appended. */
  readonly appendedTopic: string;
  private readonly rebasedTopic: string;

  private constructor(
    /** A reload replaces it with the channel of the same name. */
    public channel: Channel,
    readonly log: ChannelLog,
    private readonly db: Database,
    private readonly meter: Meter,
    until: AbortSignal,
  ) {
    this.processedTopic = `processed ${channel.name}`;
    this.appendedTopic = `appended ${channel.name}`;
    this.rebasedTopic = `rebased ${channel.name}`;
    db.signals.on(this.rebasedTopic, () => this.distrust(), until);
  }

  static async open(
    channel: Channel,
    log: ChannelLog,
    { db, meter }: { db: Database; meter: Meter },
    until: AbortSignal,
  ): Promise<Stream> {
    // Every node registers before it publishes, so events without a row were put there for another store.
    const { end } = await log.bounds();
    await db.transaction((tx) => registerChannel(tx, channel.name, end > 0));
    return new Stream(channel, log, db, meter, until);
  }

  /** Gives the replay IDs once the events are durable. Throws a `Problem` if they may not be. */
  async append(events: readonly Event[]): Promise<number[]> {
    if (events.length === 0) return [];
    const started = performance.now();
    await this.room();
    this.appending += events.length;
    const replayIds = await this.commits.add(events).finally(() => (this.appending -= events.length));
    this.meter.appended(this.channel.name, events.length, performance.now() - started);
    return replayIds;
  }

  /** A publisher that waits here before it reads its events keeps them out of memory meanwhile. */
  room(): Promise<void> | undefined {
    return this.subscriber?.room();
  }

  /** Events after a replay ID, whatever the subscriber made of them. Throws `OffsetOutOfRange`. */
  async read(after: number, limit: ReadLimit): Promise<StreamEntry[]> {
    const { base, offset: from, room } = locate(this, after);
    const entries = await this.log.read(from, { ...limit, events: Math.min(limit.events, room) });
    return entries.map(({ offset, event = BLANK, unreadable }: LogEntry) => {
      return { replayId: base + offset + 1, event, unreadable };
    });
  }

  async check(): Promise<LogMatch> {
    const match = await matchLog(this.db, this.channel.name, this.log, this);
    const { base } = match.row;
    this.head = Math.max(base === this.base ? this.head : 0, base + match.bounds.end);
    this.base = base;
    this.eras = match.row.eras;
    this.trusted = !match.mismatch;
    return match;
  }

  /** Like `check`, but throws on a mismatch. */
  async verify(): Promise<LogMatch> {
    const match = await this.check();
    if (!match.mismatch) return match;
    const { name } = this.channel;
    throw new Problem(
      'log-mismatch',
      `The log of ${name} does not match the store: ${match.mismatch}. Check that the config names the right log and ` +
        `store. If it does, an admin accepts the log as it is with: postrider events rebase ${name}`,
    );
  }

  /** Accepts a log that does not match, under replay IDs above all that were given before. Gives the new cursor. */
  async rebase(from: 'oldest' | 'newest'): Promise<number> {
    const { row, bounds, mismatch } = await this.check();
    if (!mismatch) throw new Problem('wrong-state', `The log of ${this.channel.name} matches the store already.`);
    const base = Math.max(row.cursor, this.head) + REBASE_GAP;
    const cursor = base + (from === 'oldest' ? bounds.start : bounds.end);
    await this.db.transaction(async (tx) => {
      const locked = await lockChannel(tx, this.channel.name);
      if (locked.base !== row.base) throw new Problem('wrong-state', 'Another admin has just rebased this log.');
      rebaseChannel(tx, row.id, base, cursor);
    });
    this.db.signals.send(this.rebasedTopic);
    return cursor;
  }

  private distrust(): void {
    this.trusted = false;
  }

  private async write(events: readonly Event[], bytes: number): Promise<number[]> {
    try {
      if (!this.trusted) await this.verify();
      const { base, head } = this;
      const replayIds = (await this.log.append(events)).map((offset) => base + offset + 1);
      if ((replayIds[0] as number) <= head) {
        await this.verify();
        throw new Error('the log was replaced');
      }
      this.head = Math.max(this.head, replayIds.at(-1) as number);
      if (!this.subscriber) this.db.signals.send(this.appendedTopic);
      const entries = events.map((event, index) => ({ replayId: replayIds[index] as number, event }));
      this.subscriber?.appended(entries, bytes);
      for (const follower of this.followers) follower.appended(entries, bytes);
      return replayIds;
    } catch (cause) {
      this.distrust();
      if (cause instanceof Problem) throw cause;
      const advice = 'Some may have been stored, so send them again under the same event IDs.';
      throw new Problem('unavailable', `The log could not take the events: ${messageOf(cause)}. ${advice}`, { cause });
    }
  }
}
