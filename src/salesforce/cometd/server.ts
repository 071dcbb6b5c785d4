import type { Client } from '../../config/config.ts';
import { SECOND } from '../../model/duration.ts';
import { RELOADED, type Services } from '../../services/services.ts';
import { asSalesforceError } from '../salesforce-error.ts';
import { REVOKED } from '../sessions.ts';
import {
  BayeuxError,
  type BayeuxMessage,
  type BayeuxReply,
  checkConnectionType,
  failure,
  KEEP_POLLING,
  POLL_TIMEOUT,
  replayIdFor,
  restrictedChannel,
  START_AGAIN,
  STOP,
  success,
  unknownClient,
} from './bayeux.ts';
import { mayRead, startOf } from './cursor.ts';
import { sourceOf } from './feed.ts';
import { Feeds } from './feeds.ts';
import { type Poller, Session } from './session.ts';

const MAX_SESSIONS_A_CLIENT = 2000;
const BUSY = '503::Server is too busy.  Please try your request again later.';

export interface Answer {
  /** Messages that are written already, each followed by a comma. */
  readonly events: readonly Buffer[];
  readonly replies: readonly BayeuxReply[];
}

/** The five meta channels. Sessions are this node's alone: another tells their clients to handshake again. */
export class BayeuxServer {
  /** By the client's name, and then by ID, so that no client can use another's. */
  private readonly sessions = new Map<string, Map<string, Session>>();
  private readonly feeds: Feeds;

  constructor(
    private readonly hub: Services,
    private readonly until: AbortSignal,
  ) {
    this.feeds = new Feeds(hub, until);
    for (const topic of [REVOKED, RELOADED])
      hub.db.signals.on(topic, () => this.each((session) => session.wake()), until);
    until.addEventListener('abort', () => this.each((session) => session.end(unknownClient(SECOND))));
  }

  async answer(messages: readonly BayeuxMessage[], poller: Poller): Promise<Answer> {
    let events: readonly Buffer[] = [];
    const replies: BayeuxReply[] = [];
    const authorised = poller.authorise();
    for (const message of messages) {
      let session: Session | undefined;
      try {
        const client = await authorised;
        if (this.until.aborted) throw unknownClient(SECOND);
        if (message.channel === '/meta/handshake') {
          replies.push(this.handshake(client, message));
          continue;
        }
        session = this.sessions.get(client.name)?.get(message.clientId ?? '');
        if (!session)
          throw message.clientId
            ? unknownClient()
            : new BayeuxError('403::Client has not completed handshake', START_AGAIN);
        if (message.channel !== '/meta/connect') {
          replies.push(await this.change(session, client, message));
          continue;
        }
        checkConnectionType(message);
        const { missedLast, canTakeEvents } = session.receipts.read(message, messages.length === 1);
        session.settle(missedLast);
        if (canTakeEvents)
          events = await session.collect(client, poller, Math.min(message.timeout ?? POLL_TIMEOUT, POLL_TIMEOUT));
        // A client keeps the last advice that it had, which may have been to wait between polls.
        replies.push(success(message, { advice: KEEP_POLLING }));
      } catch (error) {
        replies.push(failure(message, this.refusal(error, message, session)));
      }
    }
    return { events, replies };
  }

  private handshake({ name }: Client, message: BayeuxMessage): BayeuxReply {
    checkConnectionType(message);
    const own = this.sessions.get(name) ?? new Map<string, Session>();
    if (own.size >= MAX_SESSIONS_A_CLIENT)
      throw new BayeuxError('403::Organization concurrent user limit exceeded', STOP);
    const session: Session = new Session(name, this.hub.clock, this.feeds, () => own.delete(session.id));
    this.sessions.set(name, own.set(session.id, session));
    return success(message, {
      clientId: session.id,
      version: '1.0',
      minimumVersion: '1.0',
      supportedConnectionTypes: ['long-polling'],
      advice: KEEP_POLLING,
      ext: { replay: true, 'payload.format': true },
    });
  }

  private async change(session: Session, client: Client, message: BayeuxMessage): Promise<BayeuxReply> {
    if (message.channel === '/meta/subscribe') await this.subscribe(session, client, message);
    else if (message.channel === '/meta/unsubscribe') session.unsubscribe(message.subscription);
    else if (message.channel === '/meta/disconnect') session.end();
    else throw new BayeuxError('403::Events are published through the REST API');
    return success(message);
  }

  private async subscribe(session: Session, client: Client, message: BayeuxMessage): Promise<void> {
    const { subscription: name } = message;
    if (!name) throw new BayeuxError('400::Channel name not specified');
    if (!name.startsWith('/')) throw new BayeuxError("400::Channel subscriptions must start with a leading '/'");
    const source = sourceOf(this.hub, name);
    if (!source) throw new BayeuxError(`400::The channel you requested to subscribe to does not exist {${name}}`);
    if (!mayRead(client, source)) throw restrictedChannel();
    const replayId = replayIdFor(message, name);
    session.subscribe(name, replayId, await startOf(source, replayId));
  }

  /** Words an error for the client, and ends the session if the client is not to go on with it. */
  private refusal(error: unknown, { channel, clientId = '' }: BayeuxMessage, session?: Session): BayeuxError {
    const refusal = error instanceof BayeuxError ? error : this.translate(error);
    // faye never repeats a subscribe that failed, and tells no one, so only a new handshake gets it another try.
    if (refusal.message === BUSY && channel === '/meta/subscribe') {
      // It may be the check of the token that failed, before the session was looked up.
      for (const own of this.sessions.values()) own.get(clientId)?.end(unknownClient(SECOND));
    } else if (refusal.advice && refusal.advice.reconnect !== 'retry') session?.end(refusal);
    // faye hides these from its application, so the hub's log may be the only place where they show.
    if (session && refusal.message.startsWith('400::The replayId')) {
      this.hub.logger.warn(
        `The CometD client ${session.client} may have missed events: ${refusal.message.slice(0, 300)}`,
      );
    }
    return refusal;
  }

  private translate(error: unknown): BayeuxError {
    const { status, message } = asSalesforceError(error, this.hub.logger);
    if (status === 401) return new BayeuxError('401::Authentication invalid', STOP);
    if (status === 403) return new BayeuxError(`403::${message}`, STOP);
    return new BayeuxError(BUSY, { reconnect: 'retry', interval: SECOND });
  }

  private each(act: (session: Session) => void): void {
    for (const own of this.sessions.values()) for (const session of own.values()) act(session);
  }
}
