import { setTimeout } from 'node:timers/promises';
import type { Receipt } from './event-input.ts';
import { retryDelay } from './retry-delay.ts';

export interface PostOptions {
  /** The hub's address, such as `http://127.0.0.1:8080`. */
  readonly url: string;
  /** The secret of a client that may publish. */
  readonly secret: string;
  /** Milliseconds for one request. 30 seconds by default. */
  readonly timeout?: number;
  /** Milliseconds for which a hub that cannot be reached is tried again. A minute by default; `Infinity` is allowed. */
  readonly retryFor?: number;
  onRetry?(reason: string, wait: number): void;
}

/** A request that stored nothing, or that got no answer. */
export interface Rejection {
  readonly code: string;
  readonly detail: string;
  readonly status?: number;
  readonly errors?: readonly { readonly index: number; readonly field?: string; readonly message: string }[];
  readonly retryAfter?: number;
}

async function readReply(response: Response, count: number, url: string): Promise<Receipt[] | Rejection> {
  const { status, headers } = response;
  const text = await response.text();
  const body = headers.get('content-type')?.includes('json') ? JSON.parse(text) : undefined;
  if (status === 202 && body?.events?.length === count) return body.events;
  const mayPass = status === 408 || status === 429 || status >= 500;
  const detail =
    body?.detail ?? `${url} answered ${status}${mayPass ? '.' : ", not as a hub does. Check the publisher's url."}`;
  const retryAfter = Number(headers.get('retry-after')) * 1000 || 0;
  const code = mayPass ? 'unreachable' : (body?.code ?? 'unexpected-answer');
  return { code, detail, status, errors: Array.isArray(body?.errors) ? body.errors : undefined, retryAfter };
}

async function postOnce(name: string, events: readonly string[], options: PostOptions): Promise<Receipt[] | Rejection> {
  try {
    const response = await fetch(`${options.url.replace(/\/+$/, '')}/v1/events/${encodeURIComponent(name)}`, {
      method: 'POST',
      headers: { authorization: `Bearer ${options.secret}`, 'content-type': 'application/json' },
      body: `[${events.join(',')}]`,
      redirect: 'manual',
      signal: AbortSignal.timeout(options.timeout ?? 30_000),
    });
    return await readReply(response, events.length, options.url);
  } catch (error) {
    const { message, code } = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
    return { code: 'unreachable', detail: `The hub at ${options.url} did not answer: ${message || code}.` };
  }
}

/** Posts events, each already JSON with an event ID, until the hub answers or the time for retries runs out. */
export async function postEvents(
  name: string,
  events: readonly string[],
  options: PostOptions,
): Promise<Receipt[] | Rejection> {
  const deadline = performance.now() + (options.retryFor ?? 60_000);
  for (let failures = 1; ; failures++) {
    const result = await postOnce(name, events, options);
    const left = deadline - performance.now();
    if (Array.isArray(result) || result.code !== 'unreachable' || left <= 0) return result;
    const wait = Math.min(Math.max(retryDelay(failures) * (0.75 + Math.random() / 4), result.retryAfter ?? 0), left);
    options.onRetry?.(result.detail, wait);
    await setTimeout(wait);
  }
}
