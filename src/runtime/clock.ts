import type { Milliseconds } from '../model/duration.ts';

/** Passed in wherever time decides something, so that a day's schedule is tested in milliseconds. */
export interface Clock {
  /** Whole epoch milliseconds. */
  now(): number;
  /** Calls back once after the delay. Gives a function that cancels the call. */
  after(delay: Milliseconds, callback: () => void): () => void;
}

const LONGEST_TIMER = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: Date.now,
  after(delay, callback) {
    const timer = setTimeout(callback, Math.min(Math.max(delay, 0), LONGEST_TIMER));
    return () => clearTimeout(timer);
  },
};
