import type { RetryPolicy } from '../config/destination.ts';
import { retryDelay } from './schedule.ts';
import { FAILURES, type Failure } from './transport.ts';

/** This many unreachable requests in a row are an outage, not bad luck. */
const SEVERAL = 3;

export function isUnreachable(failure: Failure | undefined): boolean {
  return failure !== undefined && FAILURES[failure.code].kind === 'unreachable';
}

/** A `split` carries part of a batch that has just failed, so its failure says little about the destination. */
export type RequestKind = 'first' | 'retry' | 'split';

/** Whether a destination is up, and when it may next be probed if it is not. */
export class Health {
  nextProbeAt = 0;
  /** An admin asked for a probe, which then takes a message even if none is due. */
  probeWanted = false;
  lastFailure?: Failure & { readonly at: number };
  /** Unreachable requests since it last answered. */
  silence = 0;
  private silentFirstTries = 0;
  private news: { failedProbe?: Failure; recovered?: true } = {};

  constructor(
    private readonly policy: RetryPolicy,
    public downSince: number | null,
  ) {}

  get down(): boolean {
    return this.downSince !== null;
  }

  observe(failure: Failure | undefined, request: RequestKind, now: number): void {
    if (failure) this.lastFailure = { ...failure, at: now };
    if (!isUnreachable(failure)) {
      if (this.down || this.silence >= SEVERAL) this.news = { recovered: true };
      this.downSince = null;
      this.silence = this.silentFirstTries = 0;
      return;
    }
    if (request !== 'split') this.silence++;
    // Retries do not count: a message that breaks the connection each time must not take its destination down.
    if (request === 'first' && ++this.silentFirstTries >= SEVERAL) this.downSince ??= now;
    if (!this.down) return;
    this.news.failedProbe = failure;
    this.nextProbeAt = now + retryDelay(1, this.policy, 0, failure?.retryAfter);
  }

  requestProbe(): void {
    this.probeWanted = this.down;
  }

  mayProbe(now: number): boolean {
    return this.probeWanted || now >= this.nextProbeAt;
  }

  /** What the store has yet to hear. */
  takeNews(): { failedProbe?: Failure; recovered?: true } {
    const { news } = this;
    this.news = {};
    return news;
  }
}
