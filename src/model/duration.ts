export type Milliseconds = number;

const UNITS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 } as const;
export const { d: DAY, h: HOUR, m: MINUTE, s: SECOND } = UNITS;

export const DURATION = /^(\d+(?:\.\d+)?) ?(ms|s|m|h|d)$/;

/** Reads `200ms`, `15s`, `60m`, `24h` or `7d`. */
export function parseDuration(text: string): Milliseconds | undefined {
  const match = DURATION.exec(text);
  return match ? Math.round(Number(match[1]) * UNITS[match[2] as keyof typeof UNITS]) : undefined;
}

/** Writes a duration roughly, in its largest unit. */
export function formatDuration(duration: Milliseconds): string {
  const [unit, size] = Object.entries(UNITS).find(([, size]) => duration >= size) ?? ['ms', 1];
  return `${Number((duration / size).toFixed(1))}${unit}`;
}
