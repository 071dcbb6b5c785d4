const FIRST = 100;
const LONGEST = 10_000;

/** Milliseconds to wait after so many failures in a row. */
export function retryDelay(failures: number): number {
  return Math.min(FIRST * 2 ** (failures - 1), LONGEST);
}
