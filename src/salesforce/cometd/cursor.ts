import type { Client } from '../../config/config.ts';
import { Problem } from '../../model/problem.ts';
import type { Subscription } from '../../services/subscribers.ts';
import { ALL_EVENTS, invalidReplayId, NEW_EVENTS, STOP } from './bayeux.ts';
import type { Feed } from './feed.ts';
import type { FeedSource } from './feed-source.ts';
import type { Batch } from './page.ts';

export function mayRead({ subscribe }: Client, { readers }: FeedSource): boolean {
  return readers.some(({ channel }) => subscribe.has(channel.name));
}

/** The position of a subscription that asks for a replay ID. Throws a `BayeuxError` if events after it are gone. */
export async function startOf(source: FeedSource, replayId: number): Promise<number> {
  const { oldest, newest } = await source.range();
  if (replayId === NEW_EVENTS) return newest;
  if (replayId === ALL_EVENTS) return oldest;
  if (replayId < oldest || replayId > newest) throw invalidReplayId(replayId);
  return replayId;
}

/** A subscription. It holds no events, only its place in the feed. */
export class Cursor implements Subscription {
  /** Where it was before the last answer, which may not have arrived. */
  confirmed: number;

  constructor(
    readonly client: string,
    readonly feed: Feed,
    readonly since: number,
    readonly wake: () => void,
    public position: number,
    /** It asked for all retained events, and has been sent none. */
    private wantsOldest: boolean,
  ) {
    this.confirmed = position;
  }

  confirm(): void {
    this.confirmed = this.position;
  }

  rewind(): void {
    this.position = this.confirmed;
  }

  /** Throws a `BayeuxError` if retention has overtaken it. */
  async load(): Promise<void> {
    const { position, feed } = this;
    try {
      await feed.load(position);
    } catch (error) {
      if (!(error instanceof Problem && error.code === 'replay-id-expired')) throw error;
      if (!this.wantsOldest) throw invalidReplayId(position, STOP);
      const oldest = await startOf(feed.source, ALL_EVENTS);
      // The store hears of a trim a moment after the log, so the client is asked to try again.
      if (oldest <= position) throw new Problem('unavailable', error.message);
      this.position = oldest;
      this.confirm();
    }
  }

  copyTo(batch: Batch, { subscribe }: Client): void {
    const { bytes } = batch;
    this.position = this.feed.copyTo(batch, this.position, subscribe);
    if (batch.bytes > bytes) this.wantsOldest = false;
  }
}
