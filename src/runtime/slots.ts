/** Runs a limited number of tasks at once, and the others in the order in which they came. */
export class Slots {
  private readonly waiting: (() => void)[] = [];

  constructor(private free: number) {}

  /** The slot is given up when the task ends or `until` aborts, so that an abandoned task keeps none. */
  async run(task: () => Promise<void>, until: AbortSignal): Promise<void> {
    if (this.free > 0) this.free--;
    else await new Promise<void>((resolve) => this.waiting.push(resolve));
    let held = true;
    const release = (): void => {
      if (!held) return;
      held = false;
      until.removeEventListener('abort', release);
      const next = this.waiting.shift();
      if (next) next();
      else this.free++;
    };
    until.addEventListener('abort', release);
    try {
      if (!until.aborted) await task();
    } finally {
      release();
    }
  }
}
