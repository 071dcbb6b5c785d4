/** Counts 52-bit hashes, in a quarter of the memory that a Map takes and without its limit of 16 million keys. */
export class Tally {
  private hashes = new Float64Array(1024);
  private counts = new Uint32Array(1024);
  size = 0;

  /** Gives how often the hash has been added, this time included. */
  add(hash: number, times = 1): number {
    if (this.size > this.counts.length * 0.75) this.grow();
    const mask = this.counts.length - 1;
    let slot = hash & mask;
    while (this.counts[slot] !== 0 && this.hashes[slot] !== hash) slot = (slot + 1) & mask;
    const count = (this.counts[slot] as number) + times;
    if (count === times) this.size++;
    this.hashes[slot] = hash;
    this.counts[slot] = count;
    return count;
  }

  private grow(): void {
    const { hashes, counts } = this;
    this.hashes = new Float64Array(hashes.length * 2);
    this.counts = new Uint32Array(counts.length * 2);
    this.size = 0;
    counts.forEach((count, slot) => {
      if (count > 0) this.add(hashes[slot] as number, count);
    });
  }
}
