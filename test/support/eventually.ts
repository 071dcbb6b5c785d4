import { vi } from 'vitest';

/** Repeats assertions until they pass, and gives what the last run returned. */
export function eventually<T>(assertions: () => T | Promise<T>, timeout = 30_000): Promise<T> {
  return vi.waitFor(assertions, { timeout, interval: 10 });
}
