import { setTimeout } from 'node:timers/promises';
import type { Inbox } from './inbox.ts';
import { retryDelay } from './retry-delay.ts';
import { channelOf, NEWEST, OLDEST } from './streamed-event.ts';
import { messagesOf } from './streamed-messages.ts';
import type { Step } from './subscription.ts';

export interface SubscriberOptions {
  /** The hub's address, such as `http://127.0.0.1:8080`. */
  readonly url: string;
  /** The secret of a client that may subscribe. */
  readonly secret: string;
  /** An object, a platform event, or a channel such as `/data/ChangeEvents`. */
  readonly channel: string;
  readonly inbox: Pick<Inbox, 'add' | 'position'>;
  /** Where to start while the inbox has no position for the channel: `oldest` by default, or after a replay ID. */
  readonly from?: 'oldest' | 'newest' | number;
  /** Keeps the positions of two hubs apart in one inbox. */
  readonly name?: string;
  /** PEM text: the authority to trust, and a client certificate with its key. */
  readonly tls?: { readonly ca?: string; readonly cert?: string; readonly key?: string };
  /** Told when events may be missing. By default, the reason goes to standard error. */
  onGap?(reason: string): void;
  /** Told of each failure that it will try again after. By default, the error goes to standard error. */
  onError?(error: Error): void;
}

export interface Subscriber {
  /**
   * Resolves once the hub has taken the subscription, or the subscriber is closed. If the hub refuses it before then,
   * as for a wrong secret or channel, this rejects and the subscriber stops.
   */
  readonly ready: Promise<void>;
  close(): Promise<void>;
}

function startOf(from: SubscriberOptions['from'] = 'oldest'): number {
  // No event has the replay ID 0, so all of them come after it.
  if (from === 'oldest' || from === 0) return OLDEST;
  if (from === 'newest') return NEWEST;
  if (Number.isSafeInteger(from) && from >= OLDEST) return from;
  throw new TypeError(`from must be 'oldest', 'newest' or a replay ID, not ${from}.`);
}

const codeOf = (error: Error): unknown => (error as NodeJS.ErrnoException).code;

async function run(options: SubscriberOptions, start: number, signal: AbortSignal, onReady: () => void): Promise<void> {
  const [{ HttpClient }, { follow }] = await Promise.all([import('./http-client.ts'), import('./subscription.ts')]);
  const channel = channelOf(options.channel);
  const {
    inbox,
    onGap = (reason) => console.error(`Events of ${channel} may be missing: ${reason}.`),
    onError = (error) => console.error(`The subscription to ${channel} will be tried again. ${error.message}`),
  } = options;
  const source = (options.name ?? '') + channel;
  const access = { url: options.url.replace(/\/+$/, ''), token: options.secret };
  const http = new HttpClient(options.tls);
  const subscription = { http, logIn: async () => access, apiVersion: '66.0', channel, signal };
  let ready = false;
  let refusal: Error | undefined;

  const take = (step: Step): void => {
    if (step.kind === 'subscribed') {
      ready = true;
      onReady();
    } else if (step.kind === 'trouble') {
      if (!ready && ['token', 'refused'].includes(codeOf(step.error) as string)) refusal = step.error;
      // Servers end sessions as a matter of course.
      else if (codeOf(step.error) !== 'dropped' || step.failures > 1) onError(step.error);
    } else {
      if (step.kind === 'gap') onGap(step.reason);
      const messages = step.kind === 'events' ? step.events.flatMap((data) => messagesOf(data, channel, source)) : [];
      inbox.add(messages, { source, replayId: step.replayId });
    }
  };

  for (let failures = 1; !signal.aborted && !refusal; failures++) {
    try {
      const replayId = inbox.position(source) ?? start;
      for await (const step of follow({ ...subscription, replayId })) {
        take(step);
        if (refusal) break;
      }
    } catch (error) {
      onError(error as Error);
      await setTimeout(retryDelay(failures), undefined, { signal }).catch(() => {});
    }
  }
  await http.close();
  if (refusal) throw refusal;
}

/** Follows a channel, and moves on only when the inbox has its events and their replay ID on disk. */
export function startSubscriber(options: SubscriberOptions): Subscriber {
  if (!/^https?:\/\//.test(options.url) || !URL.canParse(options.url)) {
    throw new TypeError("A subscriber needs the hub's url, such as http://127.0.0.1:8080.");
  }
  if (!options.secret || !options.channel) throw new TypeError('A subscriber needs a secret and a channel.');
  const start = startOf(options.from);
  const closing = new AbortController();
  let ended: Promise<void>;
  return {
    ready: new Promise((resolve, reject) => {
      ended = run(options, start, closing.signal, resolve).then(resolve, reject);
    }),
    close() {
      closing.abort();
      return ended;
    },
  };
}
