import type { Milliseconds } from '../model/duration.ts';
import { systemClock } from './clock.ts';

/** One run of a supervised loop: how it sleeps, is woken, shows progress and learns that it must end. */
export class Loop {
  private readonly controller = new AbortController();
  private woken = false;
  private resume?: () => void;
  private workingSince: number | undefined = performance.now();

  constructor(private readonly onProgress: () => void = () => {}) {}

  get signal(): AbortSignal {
    return this.controller.signal;
  }

  get running(): boolean {
    return !this.signal.aborted;
  }

  /** How long it has worked without showing progress. */
  get silentFor(): Milliseconds {
    return this.workingSince === undefined ? 0 : performance.now() - this.workingSince;
  }

  /** Ends the present `idle`, or the next one if the loop is at work, so that no wake-up is missed. */
  readonly wake = (): void => {
    this.woken = true;
    this.resume?.();
  };

  progress(): void {
    this.workingSince = performance.now();
    this.onProgress();
  }

  /** Waits to be woken or stopped, for at most `limit` of real time. */
  async idle(limit: Milliseconds): Promise<void> {
    this.onProgress();
    if (!this.woken && this.running) {
      this.workingSince = undefined;
      const cancel = systemClock.after(limit, this.wake);
      await new Promise<void>((resolve) => {
        this.resume = resolve;
      });
      cancel();
    }
    this.woken = false;
    this.workingSince = performance.now();
  }

  stop(): void {
    this.controller.abort();
    this.wake();
  }
}
