import { setTimeout } from 'node:timers/promises';
import { SubscriptionError } from './bayeux-reply.ts';
import { BayeuxSession } from './bayeux-session.ts';
import type { HttpClient } from './http-client.ts';
import { retryDelay } from './retry-delay.ts';
import { NEWEST, OLDEST, replayIdOf } from './streamed-event.ts';

/** A session that lasted this long was a success, even on a quiet channel. */
const SETTLED = 10_000;

export interface Access {
  /** Where `/cometd` is, with no slash at its end. */
  readonly url: string;
  readonly token: string;
}

interface SubscriptionOptions {
  readonly http: HttpClient;
  /** Is told of the access whose token the server has `rejected`, if it has. */
  logIn(rejected?: Access): Promise<Access>;
  readonly apiVersion: string;
  readonly channel: string;
  /** The last event that is stored, or `OLDEST` or `NEWEST`. */
  readonly replayId: number;
  readonly signal: AbortSignal;
}

export type Step =
  | { readonly kind: 'subscribed' }
  /** Store the events and then `replayId`. Asking for the next step says that both are durable. */
  | { readonly kind: 'events'; readonly events: readonly unknown[]; readonly replayId: number }
  /** Events after `after` may be missing. The subscription goes on from `replayId`. */
  | { readonly kind: 'gap'; readonly after: number; readonly replayId: number; readonly reason: string }
  /** It will try again by itself. */
  | { readonly kind: 'trouble'; readonly error: Error; readonly failures: number };

async function* stepsOf(session: BayeuxSession, cursor: { replayId: number }): AsyncGenerator<Step> {
  let events = await session.next();
  yield { kind: 'subscribed' };
  for (; ; events = await session.next()) {
    if (events.length === 0) continue;
    const replayId = replayIdOf(events.findLast(replayIdOf)) ?? cursor.replayId;
    yield { kind: 'events', events, replayId };
    cursor.replayId = replayId;
  }
}

/** Follows a channel until the signal aborts, through any failure, and always from the last event that was stored. */
export async function* follow(options: SubscriptionOptions): AsyncGenerator<Step> {
  const { http, channel, signal } = options;
  const cursor = { replayId: options.replayId };
  let rejected: Access | undefined;
  let wasSubscribed = false;

  for (let failures = 0; !signal.aborted; ) {
    const started = { at: performance.now(), replayId: cursor.replayId };
    let access: Access | undefined;
    let session: BayeuxSession | undefined;
    let error: Error | undefined;
    const stop = (): void => session?.end();
    signal.addEventListener('abort', stop);
    try {
      access = await options.logIn(rejected);
      if (signal.aborted) return;
      const url = `${access.url}/cometd/${options.apiVersion}`;
      session = new BayeuxSession(http, { url, token: access.token, channel, replayId: cursor.replayId });
      for await (const step of stepsOf(session, cursor)) {
        if (signal.aborted) return;
        if (step.kind === 'subscribed' && wasSubscribed && cursor.replayId === NEWEST) {
          const reason = 'the connection broke before any event had given a replay ID to resume from';
          yield { kind: 'gap', after: NEWEST, replayId: NEWEST, reason };
        }
        wasSubscribed = true;
        yield step;
      }
    } catch (thrown) {
      error = thrown as Error;
    } finally {
      signal.removeEventListener('abort', stop);
      await session?.close();
    }
    if (signal.aborted || !error) return;

    if (access) error.message = error.message.replaceAll(access.token, '***').slice(0, 500);
    const code = error instanceof SubscriptionError ? error.code : undefined;
    rejected = code === 'token' ? access : undefined;
    if (cursor.replayId !== started.replayId || (session && performance.now() - started.at > SETTLED)) failures = 0;
    if (code === 'replay-id' && cursor.replayId >= 0) {
      const reason = `the server no longer has replay ID ${cursor.replayId}`;
      yield { kind: 'gap', after: cursor.replayId, replayId: OLDEST, reason };
      cursor.replayId = OLDEST;
    } else {
      yield { kind: 'trouble', error, failures: ++failures };
      await setTimeout(retryDelay(failures), undefined, { signal }).catch(() => {});
    }
  }
}
