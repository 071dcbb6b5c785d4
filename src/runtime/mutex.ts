/** Runs tasks one at a time, in the order in which they came. */
export class Mutex {
  private last: Promise<unknown> = Promise.resolve();

  run<T>(task: () => Promise<T>): Promise<T> {
    const result = this.last.then(task);
    this.last = result.then(nothing, nothing);
    return result;
  }
}

function nothing(): void {}
