import { SECOND } from '../../../../model/duration.ts';
import type { Status } from '../../api.ts';
import type { Sample } from '../../hooks/use-status.ts';

export type Reader = (status: Status) => number;

export function levels(samples: readonly Sample[], read: Reader): number[] {
  return samples.map(({ status }) => read(status));
}

/** How fast a count rose up to each sample, a second. Retention lowers some counts, which is no rate. */
export function rates(samples: readonly Sample[], read: Reader): (number | null)[] {
  return samples.map(({ at, status }, index) => {
    const before = samples[index - 1];
    return before ? (Math.max(0, read(status) - read(before.status)) * SECOND) / (at - before.at) : null;
  });
}
