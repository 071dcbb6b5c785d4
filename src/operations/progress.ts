const INTERVAL = 1000;
/** It waits this many times as long as a count took, so that counting does not slow the action. */
const REST = 10;

/**
 * Reports how far an action on `total` messages has got, by counting those that still match. So the hub keeps no
 * account of it, and any node can answer. The console's bundle takes this file in, so it imports nothing.
 */
export async function withProgress<T>(
  action: Promise<T>,
  total: number,
  countLeft: () => Promise<number>,
  report: (done: number) => void,
): Promise<T> {
  let running = true;
  let done = 0;
  const look = async (): Promise<void> => {
    const started = performance.now();
    // A count that fails must not hide how the action itself ends.
    done = Math.max(done, total - (await countLeft().catch(() => total)));
    if (!running) return;
    report(done);
    timer = setTimeout(look, Math.max(INTERVAL, (performance.now() - started) * REST));
  };
  let timer = setTimeout(look, INTERVAL);
  try {
    return await action;
  } finally {
    running = false;
    clearTimeout(timer);
  }
}
