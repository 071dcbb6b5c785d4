export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function unique<T>(items: Iterable<T>): T[] {
  return [...new Set(items)];
}

export interface SizeLimit {
  readonly count: number;
  readonly bytes: number;
}

/** Cuts items into runs within a limit. An item that passes the byte limit by itself gets a run of its own. */
export function* runsOf<T>(
  items: Iterable<T>,
  limit: SizeLimit,
  sizeOf: (item: T) => number,
): Generator<{ items: T[]; bytes: number }> {
  let run: { items: T[]; bytes: number } = { items: [], bytes: 0 };
  for (const item of items) {
    const size = sizeOf(item);
    if (run.items.length >= limit.count || (run.items.length > 0 && run.bytes + size > limit.bytes)) {
      yield run;
      run = { items: [], bytes: 0 };
    }
    run.items.push(item);
    run.bytes += size;
  }
  if (run.items.length > 0) yield run;
}
