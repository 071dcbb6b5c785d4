import { setTimeout as sleep } from 'node:timers/promises';
import { type Milliseconds, SECOND } from '../../model/duration.ts';
import { type EventError, messageOf } from '../../model/problem.ts';
import { backoff } from '../../runtime/backoff.ts';
import { runsOf } from '../../runtime/collections.ts';
import type { Connection } from '../connection.ts';
import { EXIT } from '../exit.ts';
import type { ReadyEvent } from './check-file.ts';
import type { RowError } from './row.ts';

/** Small enough for the usual limit of a proxy, 1 MB. */
const BATCH = { count: 2000, bytes: 900_000 };
const RETRY_DELAYS = { first: 250, max: 10 * SECOND };
const TIMEOUT = 60 * SECOND;
const PASSING_STATUSES = [408, 429, 500, 502, 503, 504];

export interface Refusal {
  readonly errors: readonly RowError[];
  readonly exitCode: number;
}

interface SendOptions {
  readonly retryFor: Milliseconds;
  onProgress(published: number): void;
  onRetry(reason: string): void;
}

/**
 * Sends one request at a time, while the next is read. The file's order decides the order of a record's changes and of
 * platform events, and who owns a key, and a request that overtook another would change all three.
 */
export class Sender {
  published = 0;

  constructor(
    private readonly hub: Pick<Connection, 'url' | 'token'>,
    private readonly channel: string,
    private readonly options: SendOptions,
  ) {}

  /** Stops at the first request that fails for good. */
  async sendAll(runs: AsyncIterable<ReadyEvent[]>): Promise<Refusal | undefined> {
    let inFlight: Promise<Refusal | undefined> | undefined;
    for await (const batch of batchesOf(runs)) {
      const refusal = await inFlight;
      if (refusal) return refusal;
      inFlight = this.send(batch);
    }
    return inFlight;
  }

  /** Every event has an event ID, so it is safe to repeat a request whose answer was lost. */
  private async send(batch: readonly ReadyEvent[]): Promise<Refusal | undefined> {
    const body = `[${batch.map((event) => event.json).join(',')}]`;
    const deadline = Date.now() + this.options.retryFor;
    for (let failures = 1; ; failures++) {
      const refusal = await this.post(body, batch);
      if (!refusal) break;
      if (refusal.exitCode !== EXIT.unreachable || Date.now() >= deadline) return refusal;
      if (failures === 1) this.options.onRetry(refusal.errors[0]?.message ?? '');
      await sleep(Math.min(backoff(failures, RETRY_DELAYS), deadline - Date.now()));
    }
    this.published += batch.length;
    this.options.onProgress(this.published);
    return undefined;
  }

  private async post(body: string, batch: readonly ReadyEvent[]): Promise<Refusal | undefined> {
    const { url, token } = this.hub;
    try {
      const response = await fetch(`${url}/v1/events/${encodeURIComponent(this.channel)}`, {
        method: 'POST',
        headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
        body,
        redirect: 'manual',
        signal: AbortSignal.timeout(TIMEOUT),
      });
      const text = await response.text();
      if (response.status === 202) return undefined;
      const isProblem = response.headers.get('content-type')?.includes('problem+json');
      const problem: { detail: string; errors?: EventError[] } = isProblem
        ? JSON.parse(text)
        : { detail: `${url} answered ${response.status}.` };
      return {
        errors: problem.errors?.map(({ index, ...error }) => ({ line: batch[index]?.line, ...error })) ?? [
          { message: problem.detail },
        ],
        exitCode: PASSING_STATUSES.includes(response.status) ? EXIT.unreachable : EXIT.failed,
      };
    } catch (error) {
      const message = `Cannot reach the hub at ${url} (${messageOf((error as Error).cause ?? error)}).`;
      return { errors: [{ message }], exitCode: EXIT.unreachable };
    }
  }
}

async function* batchesOf(runs: AsyncIterable<ReadyEvent[]>): AsyncGenerator<ReadyEvent[]> {
  let open: ReadyEvent[] = [];
  for await (const run of runs) {
    const batches = [...runsOf(open.concat(run), BATCH, ({ json }) => Buffer.byteLength(json) + 1)];
    open = batches.pop()?.items ?? [];
    for (const { items } of batches) yield items;
  }
  if (open.length > 0) yield open;
}
