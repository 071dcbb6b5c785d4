import { postEvents } from '../../client/post-events.ts';
import { type Milliseconds, SECOND } from '../../model/duration.ts';
import { runsOf } from '../../runtime/collections.ts';
import type { Connection } from '../connection.ts';
import { EXIT } from '../exit.ts';
import type { ReadyEvent } from './check-file.ts';
import type { RowError } from './row.ts';

/** Small enough for the usual limit of a proxy, 1 MB. */
const BATCH = { count: 2000, bytes: 900_000 };
const TIMEOUT = 60 * SECOND;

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
    const { url, token: secret } = this.hub;
    const { retryFor, onRetry, onProgress } = this.options;
    let retries = 0;
    const result = await postEvents(
      this.channel,
      batch.map(({ json }) => json),
      { url, secret, timeout: TIMEOUT, retryFor, onRetry: (reason) => retries++ === 0 && onRetry(reason) },
    );
    if (Array.isArray(result)) {
      this.published += batch.length;
      onProgress(this.published);
      return undefined;
    }
    const errors = result.errors?.map(({ index, ...error }) => ({ line: batch[index]?.line, ...error }));
    return {
      errors: errors ?? [{ message: result.detail }],
      exitCode: result.code === 'unreachable' ? EXIT.unreachable : EXIT.failed,
    };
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
