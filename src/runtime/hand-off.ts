interface Run<T> {
  readonly stream: string;
  readonly first: number;
  readonly items: readonly T[];
  readonly bytes: number;
}

/**
 * What one stage has just committed, kept for the next stage by position. It is only a cache: on a miss the next stage
 * reads the log or the store. When it is full the oldest runs go, whichever stream they belong to.
 */
export class HandOff<T> {
  private readonly runs = new Map<string, Run<T>>();
  private bytes = 0;

  constructor(private readonly capacity: number) {}

  /** Whether the next stage is so far behind that the cache is on its way to overflowing. */
  get isCrowded(): boolean {
    return this.bytes > this.capacity / 3;
  }

  put(stream: string, first: number, items: readonly T[], bytes: number): void {
    this.take(stream, first);
    this.runs.set(`${first} ${stream}`, { stream, first, items, bytes });
    this.bytes += bytes;
    for (const oldest of this.runs.values()) {
      if (this.bytes <= this.capacity) break;
      this.take(oldest.stream, oldest.first);
    }
  }

  /** Removes and gives the run that starts exactly at `first`. */
  take(stream: string, first: number): { readonly items: readonly T[]; readonly bytes: number } | undefined {
    const key = `${first} ${stream}`;
    const run = this.runs.get(key);
    if (run && this.runs.delete(key)) this.bytes -= run.bytes;
    return run;
  }

  /** Forgets the runs that a reader has passed by reading the log or the store. */
  dropBefore(stream: string, position: number): void {
    for (const run of this.runs.values()) {
      if (run.stream === stream && run.first < position) this.take(stream, run.first);
    }
  }
}
