import { FAILURES, type Failure } from './transport.ts';

export interface Isolation<T> {
  /** Gives the failure, or nothing if the part was delivered. */
  send(part: readonly T[]): Promise<Failure | undefined>;
  /** Called once for each item, with how its round ended. */
  finish(part: readonly T[], failure: Failure | undefined): void;
  mayGoOn(): boolean | Promise<boolean>;
}

/**
 * Splits a batch that has failed, until the failing items stand alone and the rest are through. If nothing succeeds
 * in the requests that it takes to get past two bad items, the fault lies elsewhere and the round ends.
 */
export async function isolate<T>(
  batch: readonly T[],
  failure: Failure,
  { send, finish, mayGoOn }: Isolation<T>,
): Promise<void> {
  const parts: { items: readonly T[]; failure: Failure }[] = [];
  const split = (items: readonly T[], cause: Failure): void => {
    const middle = Math.ceil(items.length / 2);
    parts.push({ items: items.slice(middle), failure: cause }, { items: items.slice(0, middle), failure: cause });
  };
  split(batch, failure);

  let patience = 2 * Math.ceil(Math.log2(batch.length)) + 2;
  for (let part = parts.pop(); part; part = parts.pop()) {
    if (patience-- <= 0 || !(await mayGoOn())) {
      finish(part.items, part.failure);
      continue;
    }
    const result = await send(part.items);
    if (!result) patience = Number.POSITIVE_INFINITY;
    else if (!FAILURES[result.code].byContent || result.retryAfter !== undefined) patience = 0;

    if (result && patience > 0 && part.items.length > 1) split(part.items, result);
    else finish(part.items, result);
  }
}
