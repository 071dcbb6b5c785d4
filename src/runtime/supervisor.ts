import type { Logger } from 'pino';
import { formatDuration, MINUTE, type Milliseconds, SECOND } from '../model/duration.ts';
import { messageOf } from '../model/problem.ts';
import { backoff } from './backoff.ts';
import { Loop } from './loop.ts';

export type LoopBody = (loop: Loop) => Promise<void>;

export interface LoopStatus {
  readonly name: string;
  /** `failing` lasts from a fault until the loop next makes progress. */
  state: 'running' | 'failing';
  restarts: number;
  lastError?: string;
}

const RESTART = { first: 100, max: 5 * SECOND };

/** Keeps loops running. One that throws, or that stops making progress, is started again and shows in `status`. */
export class Supervisor {
  private readonly loops = new Map<string, { status: LoopStatus; stop(): Promise<void> }>();

  constructor(
    private readonly logger: Logger,
    private readonly stallAfter: Milliseconds = 2 * MINUTE,
  ) {}

  /** `body` runs until its loop is stopped. */
  start(name: string, body: LoopBody): void {
    const status: LoopStatus = { name, state: 'running', restarts: 0 };
    const life = new Loop();
    const ended = this.keepRunning(status, body, life);
    const stop = (): Promise<void> => {
      life.stop();
      return ended;
    };
    this.loops.set(name, { status, stop });
  }

  async stop(name: string): Promise<void> {
    const entry = this.loops.get(name);
    this.loops.delete(name);
    await entry?.stop();
  }

  status(): LoopStatus[] {
    return [...this.loops.values()].map(({ status }) => ({ ...status }));
  }

  private async keepRunning(status: LoopStatus, body: LoopBody, life: Loop): Promise<void> {
    let failures = 0;
    while (life.running) {
      const loop: Loop = new Loop(() => {
        if (!loop.running) return;
        failures = 0;
        status.state = 'running';
      });
      try {
        await this.runWatched(loop, body, life.signal);
      } catch (error) {
        const lastError = messageOf(error);
        if (failures === 0 || lastError !== status.lastError) {
          this.logger.error({ loop: status.name, err: error }, `${status.name} failed and will restart: ${lastError}`);
        }
        Object.assign(status, { state: 'failing', restarts: status.restarts + 1, lastError });
      }
      await life.idle(backoff(++failures, RESTART));
    }
  }

  /** A stalled run is abandoned, not awaited. Fencing keeps it from changing anything if it ever wakes. */
  private async runWatched(loop: Loop, body: LoopBody, until: AbortSignal): Promise<void> {
    until.addEventListener('abort', () => loop.stop(), { signal: loop.signal });
    let watchdog: NodeJS.Timeout | undefined;
    const stalled = new Promise<never>((_, reject) => {
      watchdog = setInterval(() => {
        if (loop.silentFor > this.stallAfter) reject(new Error(`no progress for ${formatDuration(this.stallAfter)}`));
      }, this.stallAfter / 4);
    });
    try {
      await Promise.race([body(loop), stalled]);
    } finally {
      clearInterval(watchdog);
      loop.stop();
    }
  }
}
