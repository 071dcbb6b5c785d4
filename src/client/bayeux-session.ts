import { failureIn, readReplies, SubscriptionError } from './bayeux-reply.ts';
import { type BayeuxMessage, FayeClient } from './faye-client.ts';
import type { HttpClient, HttpReply } from './http-client.ts';

/** How long Salesforce holds a poll, for a server that does not say. */
const USUAL_HOLD = 110_000;
const HANDSHAKE_WITHIN = 30_000;
const GOODBYE_WITHIN = 1000;
const LONGEST_INTERVAL = 10_000;

interface SessionTarget {
  /** Such as `https://example.my.salesforce.com/cometd/66.0`. */
  readonly url: string;
  readonly token: string;
  readonly channel: string;
  readonly replayId: number;
}

/**
 * One handshake and one subscription. Left alone, faye recovers from some failures without a word, from a replay ID
 * that has gone stale, and stops for good after others. Here it never sees one: the first failure ends the session.
 */
export class BayeuxSession {
  private readonly faye: FayeClient;
  private readonly ended = new AbortController();
  private failure?: SubscriptionError;
  private clientId?: string;
  private hold = USUAL_HOLD;
  private subscribed = false;
  /** What has come since `next` last returned. */
  private arrived?: unknown[];
  private heldPoll?: () => void;
  private wake?: () => void;

  constructor(
    private readonly http: HttpClient,
    private readonly target: SessionTarget,
  ) {
    this.faye = new FayeClient(target.url, {
      send: (messages) => void this.exchange(messages),
      incoming: (message, next) => this.incoming(message, next),
      outgoing: (message, next) => this.outgoing(message, next),
    });
    this.faye.subscribe(target.channel);
  }

  /**
   * The `data` of the next events. The first call returns once the server has taken the subscription, perhaps with
   * none. Throws a `SubscriptionError` when the session has ended and all that came before has been given out.
   */
  async next(): Promise<unknown[]> {
    while (!this.arrived) {
      if (this.failure) throw this.failure;
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
    }
    const { arrived, heldPoll } = this;
    this.arrived = this.heldPoll = undefined;
    heldPoll?.();
    return arrived;
  }

  end(failure = new SubscriptionError('dropped', 'The session was closed.')): void {
    this.failure ??= failure;
    this.faye.stop();
    this.ended.abort();
    this.wake?.();
  }

  /** An org counts a session against its limit of clients until it is told. */
  async close(): Promise<void> {
    this.end();
    if (!this.clientId) return;
    const goodbye = { channel: '/meta/disconnect', clientId: this.clientId, id: 'goodbye' };
    await this.post([goodbye], AbortSignal.timeout(GOODBYE_WITHIN)).catch(() => {});
  }

  private outgoing(message: BayeuxMessage, next: (message: BayeuxMessage) => void): void {
    const { channel, replayId } = this.target;
    if (message.channel === '/meta/handshake') message.ext = { replay: true };
    if (message.channel === '/meta/subscribe') message.ext = { replay: { [channel]: replayId } };
    // This is the back-pressure: one reply at most waits behind the one that is being stored.
    if (message.channel === '/meta/connect' && this.arrived) this.heldPoll = () => next(message);
    else next(message);
  }

  private incoming(message: BayeuxMessage, next: (message: BayeuxMessage) => void): void {
    const { channel, clientId, data, advice } = message;
    if (data !== undefined && !channel?.startsWith('/meta/')) {
      this.arrived ??= [];
      this.arrived.push(data);
      return;
    }
    if (channel === '/meta/handshake') this.clientId = clientId;
    if (channel === '/meta/subscribe' && message.successful) {
      this.subscribed = true;
      this.arrived ??= [];
    }
    if (Number(advice?.timeout) > 0) this.hold = Math.min(Number(advice?.timeout), 10 * USUAL_HOLD);
    next({ ...message, advice: advice && { interval: Math.min(Number(advice.interval) || 0, LONGEST_INTERVAL) } });
  }

  private async exchange(messages: readonly BayeuxMessage[]): Promise<void> {
    if (this.failure) return;
    const limit = this.subscribed ? this.hold * 1.2 + 3000 : HANDSHAKE_WITHIN;
    const silence = new SubscriptionError('unreachable', `The server was silent for ${Math.round(limit / 1000)} s.`);
    const watchdog = setTimeout(() => this.end(silence), limit);
    try {
      const reply = await this.post(messages, this.ended.signal);
      this.receive(messages, readReplies(reply), reply.headers['set-cookie']);
    } catch (error) {
      const { message, code } = error as NodeJS.ErrnoException;
      const unreachable = new SubscriptionError('unreachable', `The server did not answer: ${message || code}.`);
      this.end(error instanceof SubscriptionError ? error : unreachable);
    } finally {
      clearTimeout(watchdog);
      this.wake?.();
    }
  }

  private receive(sent: readonly BayeuxMessage[], replies: readonly BayeuxMessage[], cookies?: string[]): void {
    const failures = replies.flatMap((reply) => failureIn(reply) ?? []);
    const harmless = replies.filter((reply) => !failureIn(reply));
    this.faye.receive(harmless, cookies);
    // A bare disconnect can come just ahead of the message that says why.
    if (failures.length > 0) throw failures.find(({ code }) => code !== 'dropped') ?? failures[0];
    if (!sent.every(({ id }) => replies.some((reply) => reply.id === id && reply.successful))) {
      throw new SubscriptionError('unreachable', 'The server left a request without its reply.');
    }
  }

  private post(messages: readonly BayeuxMessage[], signal: AbortSignal): Promise<HttpReply> {
    const { url, token } = this.target;
    const cookie = this.faye.cookies();
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json', ...(cookie && { cookie }) };
    return this.http.send(url, { method: 'POST', headers, body: JSON.stringify(messages), signal });
  }
}
