import { setMaxListeners } from 'node:events';
import { SECOND } from '../../model/duration.ts';
import type { HandOff } from '../../runtime/hand-off.ts';
import type { Services } from '../../services/services.ts';
import type { StreamEntry } from '../../subscriber/stream.ts';
import { restrictedChannel, START_AGAIN } from './bayeux.ts';
import { bayeuxName, channelSource, type FeedSource } from './feed-source.ts';
import type { Batch } from './page.ts';
import type { PageCache } from './page-cache.ts';
import { SHARED_CHANNEL, sharedSource } from './shared-source.ts';

/** The subscriber signals its progress. This catches a signal that was lost on its way from another node. */
const POLL = 5 * SECOND;

export function sourceOf(hub: Services, name: string): FeedSource | undefined {
  if (name === SHARED_CHANNEL) return sharedSource(hub);
  const channel = hub.config.channels.all.find((candidate) => bayeuxName(candidate) === name);
  return channel && channelSource(hub, channel);
}

/** One Bayeux channel on this node, for as long as it has subscribers. They share its reads and its pages. */
export class Feed {
  /** Told when there may be more to send. */
  readonly listeners = new Set<{ readonly confirmed: number; wake(): void }>();
  private current?: FeedSource;
  private listening = new AbortController();
  private readonly reads = new Map<number, Promise<void>>();
  private readonly timer = setInterval(() => this.poll(), POLL).unref();
  /** The highest replay ID that could be read at the last look. */
  private end = 0;
  private endMayHaveRisen = true;

  constructor(
    private readonly hub: Services,
    readonly name: string,
    private readonly cache: PageCache,
    private readonly recent: HandOff<StreamEntry>,
  ) {
    this.configure();
  }

  /** Throws if a reload has removed the channel. */
  get source(): FeedSource {
    if (!this.current) throw restrictedChannel(START_AGAIN);
    return this.current;
  }

  async latest(): Promise<number> {
    return this.current?.latest() ?? this.end;
  }

  /** Follows the config as it is now. */
  configure(): void {
    this.forget();
    this.listening = new AbortController();
    setMaxListeners(0, this.listening.signal);
    this.current = sourceOf(this.hub, this.name);
    for (const reader of this.current?.readers ?? []) {
      reader.follow(this.recent, this.listening.signal);
      this.hub.db.signals.on(reader.stream.processedTopic, () => this.lookAgain(), this.listening.signal);
    }
    this.lookAgain();
  }

  close(): void {
    clearInterval(this.timer);
    this.forget();
  }

  mayHaveMore(position: number): boolean {
    return this.endMayHaveRisen || position < this.end;
  }

  /** Brings what follows a position into the cache, if anything does. */
  async load(position: number): Promise<void> {
    if (!this.mayHaveMore(position) || this.cache.find(this, position)) return;
    const read = this.reads.get(position) ?? this.read(position).finally(() => this.reads.delete(position));
    this.reads.set(position, read);
    await read;
  }

  /** Fills the batch from the cache, and gives the position that it reaches. */
  copyTo(batch: Batch, from: number, readable: ReadonlySet<string>): number {
    let position = from;
    let page = this.cache.find(this, position);
    while (page && !batch.isFull) {
      position = page.copyTo(batch, position, readable);
      page = this.cache.find(this, position);
    }
    // The next page is read while the client works through this one. If that fails, the poll that needs it says so.
    const next = page?.upTo ?? position;
    if (batch.bytes > 0 && next < this.end) this.load(next).catch(() => {});
    return position;
  }

  private async read(position: number): Promise<void> {
    const { source } = this;
    this.endMayHaveRisen = false;
    try {
      const { page, latest } = await source.read(position);
      this.cache.dropUpTo(this, Math.min(...Array.from(this.listeners, ({ confirmed }) => confirmed)));
      if (page.upTo > position && source === this.current) this.cache.add(this, page);
      if (latest <= this.end) return;
      this.end = latest;
      this.wakeAll();
    } catch (error) {
      // Others may have gone to sleep counting on this read.
      this.lookAgain();
      throw error;
    }
  }

  private poll(): void {
    this.latest().then(
      (latest) => latest > this.end && this.lookAgain(),
      () => this.lookAgain(),
    );
  }

  private lookAgain(): void {
    this.endMayHaveRisen = true;
    this.wakeAll();
  }

  private wakeAll(): void {
    for (const listener of this.listeners) listener.wake();
  }

  private forget(): void {
    this.listening.abort();
    this.current = undefined;
    this.cache.clear(this);
  }
}
