import type { DeliveryPolicy } from '../config/destination.ts';

/** Keeps a destination's rate limit, in every span of its length and not just on average. */
export class Pace {
  /** When the latest requests started, as a ring. */
  private readonly starts: number[] = [];
  private oldest = 0;

  constructor(private readonly limit: DeliveryPolicy['rateLimit']) {}

  /** When the next request may start. */
  get freeAt(): number {
    const start = this.starts[this.oldest];
    return this.limit && start !== undefined ? start + this.limit.per : 0;
  }

  started(now: number): void {
    if (!this.limit) return;
    this.starts[this.oldest] = now;
    this.oldest = (this.oldest + 1) % this.limit.count;
  }
}
