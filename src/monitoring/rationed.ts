import { SECOND } from '../model/duration.ts';

const LONGEST_REUSE = 15 * SECOND;

/**
 * Wraps `work` so that it runs for at most one part in `share` of the time, however often it is asked for. Until it
 * may run again, callers get its last outcome.
 */
export function rationed<Input, Output>(
  share: number,
  work: (input: Input) => Promise<Output>,
): (input: Input) => Promise<Output> {
  let last: Promise<Output>;
  let goodUntil = Number.NEGATIVE_INFINITY;
  return (input) => {
    const started = performance.now();
    if (started < goodUntil) return last;
    goodUntil = Number.POSITIVE_INFINITY;
    last = work(input).finally(() => {
      goodUntil = started + Math.min((performance.now() - started) * share, LONGEST_REUSE);
    });
    return last;
  };
}
