import { DIGITS, MARK } from './load.ts';

const ZERO = '0'.charCodeAt(0);
const NEEDLE = Buffer.from(MARK);

/** Counts how often each event has reached each destination. */
export class Tally {
  /** When each event last reached a destination, by `performance.now()`. */
  arrivals = new Float64Array(0);
  private counts = new Uint8Array(0);
  private distinct = 0;
  private surplus = 0;
  private onComplete?: () => void;

  constructor(
    readonly destinations: number,
    /** How long nothing may arrive before the rest counts as missing. */
    private readonly patience = 60_000,
  ) {}

  /** Expects this many more events, and gives the number of the first. */
  expect(events: number): number {
    const { arrivals, counts } = this;
    this.arrivals = new Float64Array(arrivals.length + events);
    this.arrivals.set(arrivals);
    this.counts = new Uint8Array(this.arrivals.length * this.destinations);
    this.counts.set(counts);
    return arrivals.length;
  }

  record(destination: number, body: Buffer): void {
    const now = performance.now();
    for (let at = body.indexOf(NEEDLE); at >= 0; at = body.indexOf(NEEDLE, at)) {
      at += NEEDLE.length;
      let number = 0;
      for (const end = at + DIGITS; at < end; at++) number = number * 10 + (body[at] as number) - ZERO;
      const slot = number * this.destinations + destination;
      if (this.counts[slot] === 0) {
        this.counts[slot] = 1;
        this.arrivals[number] = now;
        this.distinct++;
      } else this.surplus++;
    }
    if (this.distinct === this.counts.length) this.onComplete?.();
  }

  /** Waits until every expected message has come. Rejects if one is missing or doubled. */
  async complete(): Promise<void> {
    let watchdog: NodeJS.Timeout | undefined;
    if (this.distinct < this.counts.length) {
      await new Promise<void>((resolve) => {
        this.onComplete = resolve;
        let before = this.distinct;
        watchdog = setInterval(() => {
          if (this.distinct === before) resolve();
          before = this.distinct;
        }, this.patience);
      });
      clearInterval(watchdog);
    }
    const missing = this.counts.length - this.distinct;
    if (missing > 0 || this.surplus > 0) {
      throw new Error(`Of ${this.counts.length} messages, ${missing} missing and ${this.surplus} doubled or unknown`);
    }
  }
}
