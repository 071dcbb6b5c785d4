import { randomBytes } from 'node:crypto';
import type { Client } from '../../config/config.ts';
import { type Milliseconds, SECOND } from '../../model/duration.ts';
import type { Clock } from '../../runtime/clock.ts';
import { ALL_EVENTS, type BayeuxError, NEW_EVENTS, restrictedChannel, START_AGAIN, unknownClient } from './bayeux.ts';
import { Cursor, mayRead } from './cursor.ts';
import type { Feeds } from './feeds.ts';
import { Batch } from './page.ts';
import { Receipts } from './receipts.ts';

/** How long a client may stay away after an answer. */
const MAX_INTERVAL = 40 * SECOND;
/** CometD's Java client takes no reply over 1 MiB. */
const MAX_BATCH_BYTES = 1_000_000;

/** The request in which a connect came. */
export interface Poller {
  /** Checks the request's token again, since it may have been revoked while the connect was held. */
  authorise(): Promise<Client>;
  /** Calls back if the connection closes. */
  onGone(callback: () => void): void;
}

/** What one handshake started: a client's subscriptions, and the connect that is being held for them. */
export class Session {
  readonly id = randomBytes(18).toString('hex');
  readonly receipts = new Receipts();
  private cursors: Cursor[] = [];
  private poll?: object;
  private resume?: () => void;
  private cancelExpiry = (): void => {};
  private ended?: { readonly reason?: BayeuxError };

  constructor(
    readonly client: string,
    private readonly clock: Clock,
    private readonly feeds: Feeds,
    private readonly onEnd: () => void,
  ) {
    this.release();
  }

  readonly wake = (): void => this.resume?.();

  subscribe(channel: string, replayId: number, position: number): void {
    if (this.ended) throw this.ended.reason ?? unknownClient();
    const old = this.cursors.find(({ feed }) => feed.name === channel);
    // A client that sends its subscribe again must not skip what has come since the first.
    if (old && replayId === NEW_EVENTS) return;
    const cursor = this.feeds.join(
      channel,
      (feed) => new Cursor(this.client, feed, this.clock.now(), this.wake, position, replayId === ALL_EVENTS),
    );
    this.unsubscribe(channel);
    this.cursors.push(cursor);
    // faye drops events that come before the subscribe's own answer, so they wait for the next connect.
    this.release();
  }

  unsubscribe(channel: string | undefined): void {
    const index = this.cursors.findIndex(({ feed }) => feed.name === channel);
    if (index >= 0) this.feeds.leave(this.cursors.splice(index, 1)[0] as Cursor);
  }

  /** Takes note of a connect, and lets the one before it go. */
  settle(missedLast: boolean): void {
    for (const cursor of this.cursors) missedLast ? cursor.rewind() : cursor.confirm();
    this.release();
  }

  /** Waits for events, and gives none if the time runs out or the connect is let go. */
  async collect(client: Client, poller: Poller, timeout: Milliseconds): Promise<Buffer[]> {
    const poll = {};
    let isLate = timeout === 0;
    const isHeld = (): boolean => this.poll === poll;
    const letGo = (): void => void (isHeld() && this.release());
    const cancelTimeout = this.clock.after(timeout, () => {
      isLate = true;
      this.wake();
    });
    this.poll = poll;
    this.cancelExpiry();
    poller.onGone(letGo);
    try {
      for (let reader = client; isHeld(); reader = await poller.authorise()) {
        if (!this.cursors.every(({ feed }) => mayRead(reader, feed.source))) throw restrictedChannel(START_AGAIN);
        await Promise.all(this.cursors.map((cursor) => cursor.load()));
        if (!isHeld()) break;
        const { parts } = this.fill(reader);
        if (parts.length > 0 || isLate) return parts;
        if (this.cursors.some(({ feed, position }) => feed.mayHaveMore(position))) continue;
        await new Promise<void>((resolve) => {
          this.resume = resolve;
        });
      }
      if (this.ended?.reason) throw this.ended.reason;
      return [];
    } finally {
      cancelTimeout();
      letGo();
    }
  }

  /** A connect that is being held is answered with `reason`, if there is one. */
  end(reason?: BayeuxError): void {
    this.ended ??= { reason };
    this.release();
    this.cancelExpiry();
    for (const cursor of this.cursors.splice(0)) this.feeds.leave(cursor);
    this.onEnd();
  }

  private fill(reader: Client): Batch {
    const batch = new Batch(MAX_BATCH_BYTES);
    for (const cursor of this.cursors) cursor.copyTo(batch, reader);
    // They take turns to go first, so that a busy channel starves no other.
    this.cursors.push(...this.cursors.splice(0, 1));
    return batch;
  }

  private release(): void {
    this.poll = undefined;
    this.wake();
    this.cancelExpiry();
    this.cancelExpiry = this.clock.after(MAX_INTERVAL, () => this.end());
  }
}
