import { createHash } from 'node:crypto';

/** Random choices that depend only on the seed. */
export class SeededRandom {
  private bytes = Buffer.alloc(0);
  private block = 0;

  constructor(private readonly seed: number | string) {}

  /** From 0 up to 1. */
  next = () => {
    if (this.bytes.length === 0)
      this.bytes = createHash('sha512')
        .update(`${this.seed} ${this.block++}`)
        .digest();
    const value = this.bytes.readUInt32LE() / 2 ** 32;
    this.bytes = this.bytes.subarray(4);
    return value;
  };

  /** From 0 up to `limit`, which it never gives. */
  below(limit: number) {
    return Math.floor(this.next() * limit);
  }

  chance(probability: number) {
    return this.next() < probability;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)];
  }
}
