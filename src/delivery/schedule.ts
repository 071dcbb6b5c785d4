import type { RetryPolicy } from '../config/destination.ts';
import type { Milliseconds } from '../model/duration.ts';
import { backoff } from '../runtime/backoff.ts';

const JITTER = 0.05;

/**
 * How long to wait after a message's nth failure. `chance`, from 0 to 1, gives the jitter. The destination's
 * `Retry-After` may lengthen the wait, and neither takes it outside the policy's bounds.
 */
export function retryDelay(failures: number, policy: RetryPolicy, chance: number, retryAfter = 0): Milliseconds {
  const jittered = backoff(failures, policy) * (1 + JITTER * (2 * chance - 1));
  return Math.round(Math.min(Math.max(jittered, policy.first, retryAfter), policy.max));
}

export function isPastDeadline(firstFailed: number, now: number, policy: RetryPolicy): boolean {
  return now - firstFailed >= policy.deadline;
}
