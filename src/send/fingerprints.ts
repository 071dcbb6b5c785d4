import { hash52 } from '../model/hash.ts';

const CHECK_SEED = 0x2545f491;

/** A set of texts at 12 bytes a slot, whatever their length. With 83 bits each, a false match is out of reach. */
export class Fingerprints {
  private hashes = new Float64Array(1024);
  /** Zero marks a free slot. */
  private checks = new Int32Array(1024);
  private size = 0;

  has(text: string): boolean {
    return this.checks[this.slotOf(hash52(text), hash52(text, CHECK_SEED) | 1)] !== 0;
  }

  add(text: string): void {
    if (++this.size > this.checks.length * 0.75) {
      const { hashes, checks } = this;
      this.hashes = new Float64Array(hashes.length * 2);
      this.checks = new Int32Array(checks.length * 2);
      checks.forEach((check, slot) => {
        if (check !== 0) this.put(hashes[slot] as number, check);
      });
    }
    this.put(hash52(text), hash52(text, CHECK_SEED) | 1);
  }

  private put(hash: number, check: number): void {
    const slot = this.slotOf(hash, check);
    this.hashes[slot] = hash;
    this.checks[slot] = check;
  }

  private slotOf(hash: number, check: number): number {
    const mask = this.checks.length - 1;
    let slot = hash & mask;
    while (this.checks[slot] !== 0 && (this.checks[slot] !== check || this.hashes[slot] !== hash))
      slot = (slot + 1) & mask;
    return slot;
  }
}
