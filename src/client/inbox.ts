import { setImmediate, setTimeout } from 'node:timers/promises';
import type { InboxFile } from './inbox-file.ts';
import type { Message, Position } from './message.ts';
import { retryDelay } from './retry-delay.ts';

const THIRTY_DAYS = 30 * 86_400_000;
/** How many messages a handler that never waits may take before other work gets a turn. */
const TURN = 200;

export interface InboxOptions {
  /** The SQLite file, made if need be. With `:memory:`, nothing survives the process. */
  readonly file: string;
  /** Gets one message at a time, in order of arrival. If it throws, it gets the same one again after a wait. */
  handle(message: Message): unknown;
  /** Told each time that handling fails. By default, the error goes to standard error. */
  onError?(error: unknown, message: Message | undefined): void;
  onDrop?(message: Message, why: 'repeat' | 'older'): void;
  /** How long, in milliseconds, a message's ID and a record's newest replay ID are remembered. 30 days by default. */
  readonly rememberFor?: number;
}

/** Opens the queue and starts on whatever an earlier run left in it. */
export async function openInbox(options: InboxOptions): Promise<Inbox> {
  if (!options.file) throw new TypeError('An inbox needs a file, such as ./inbox.db.');
  const { InboxFile } = await import('./inbox-file.ts');
  return new Inbox(new InboxFile(options.file, options.rememberFor ?? THIRTY_DAYS), options);
}

function printError(error: unknown, message: Message | undefined): void {
  console.error(`Message ${message?.id ?? 'in the inbox'} was not handled, and will be tried again.`, error);
}

/** The durable local queue between whatever receives messages and the application. */
export class Inbox {
  private readonly closing = new AbortController();
  private handing?: Promise<void>;

  constructor(
    private readonly file: InboxFile,
    private readonly options: InboxOptions,
  ) {
    this.handing = this.handOver();
  }

  /**
   * Once this returns the messages are on disk, and their sender may be told so. Messages that come with a position
   * are stored together with it, and are taken to be in order.
   */
  add(messages: readonly Message[], position?: Position): void {
    const verdicts = this.file.add(messages, position);
    this.handing ??= this.handOver();
    for (const [index, verdict] of verdicts.entries()) {
      if (verdict !== 'queued') this.options.onDrop?.(messages[index] as Message, verdict);
    }
  }

  /** The replay ID that was last stored for a source. */
  position(source: string): number | undefined {
    return this.file.position(source);
  }

  /** Resolves when the queue is empty, or the inbox is closed. */
  async drained(): Promise<void> {
    await this.handing;
  }

  /** Waits for the message that is being handled. The rest stay in the file. */
  async close(): Promise<void> {
    this.closing.abort();
    await this.handing;
    this.file.close();
  }

  private async handOver(): Promise<void> {
    const { signal } = this.closing;
    for (let round = 0, failures = 0; ; round++) {
      if (round % TURN === 0) await setImmediate();
      if (signal.aborted) break;
      let next: ReturnType<InboxFile['first']>;
      try {
        next = this.file.first();
        if (!next) break;
        await this.options.handle(next.message);
        this.file.finish(next.seq);
        failures = 0;
      } catch (error) {
        (this.options.onError ?? printError)(error, next?.message);
        await setTimeout(retryDelay(++failures), undefined, { signal }).catch(() => {});
      }
    }
    this.handing = undefined;
  }
}
