import type { Milliseconds } from '../model/duration.ts';

/** Doubles from `first` up to `max`. */
export function backoff(failures: number, { first, max }: { first: Milliseconds; max: Milliseconds }): Milliseconds {
  return Math.min(first * 2 ** (failures - 1), max);
}
