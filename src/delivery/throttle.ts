import type { DeliveryPolicy } from '../config/destination.ts';
import type { Milliseconds } from '../model/duration.ts';

/** How much a destination is given at once. A timeout halves it, and successes raise it again. */
export class Throttle {
  batchSize: number;
  concurrency: number;
  private credit = 0;

  constructor(private readonly policy: DeliveryPolicy) {
    this.batchSize = policy.batchSize;
    this.concurrency = policy.concurrency;
  }

  timedOut(): void {
    this.batchSize = Math.ceil(this.batchSize / 2);
    this.concurrency = Math.ceil(this.concurrency / 2);
    this.credit = 0;
  }

  succeeded(duration: Milliseconds): void {
    // A step can double a request's time, so a success that came close to the timeout counts for little.
    this.credit += duration < this.policy.timeout * 0.4 ? 1 : 1 / 32;
    if (this.credit < 1) return;
    this.credit = 0;
    if (this.batchSize < this.policy.batchSize)
      this.batchSize = Math.min(Math.ceil(this.batchSize * 1.25), this.policy.batchSize);
    else this.concurrency = Math.min(this.concurrency + 1, this.policy.concurrency);
  }
}
