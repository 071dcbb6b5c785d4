import { hash52 } from '../model/hash.ts';

/** Each grows by itself, so growing never holds two copies of the whole. */
const SHARDS = 1024;
/** A slot is two words of hash and a count, which is 0 while it is free. */
const SLOT = 3;
const SECOND_SEED = 0x2545f491;

/** The place of the slot that has these words, or of the free one that would. */
function placeOf(slots: Uint32Array, first: number, second: number): number {
  let at = (first % (slots.length / SLOT)) * SLOT;
  while (slots[at + 2] !== 0 && (slots[at] !== first || slots[at + 1] !== second)) at = (at + SLOT) % slots.length;
  return at;
}

function grown(slots: Uint32Array): Uint32Array {
  const larger = new Uint32Array(Math.ceil((slots.length / SLOT) * 1.5) * SLOT);
  for (let from = 0; from < slots.length; from += SLOT) {
    if (slots[from + 2] === 0) continue;
    const to = placeOf(larger, slots[from] as number, slots[from + 1] as number);
    for (let word = 0; word < SLOT; word++) larger[to + word] = slots[from + word] as number;
  }
  return larger;
}

/**
 * Counts texts in at most 23 bytes each, whatever their length, and without a Map's limit of 16 million keys. It tells
 * them apart by 74 bits: among 10 million, the odds that any two are taken for one are 1 in 300 million.
 */
export class Tally {
  /** How many different texts it has. */
  size = 0;
  private readonly shards: { slots: Uint32Array; used: number }[] = [];

  has(text: string): boolean {
    return this.raise(text, 0) > 0;
  }

  /** Gives how often the text has been added, this time included. */
  add(text: string): number {
    return this.raise(text, 1);
  }

  private raise(text: string, by: 0 | 1): number {
    const hash = hash52(text);
    const [first, second] = [hash >>> 0, hash52(text, SECOND_SEED) >>> 0];
    const index = Math.floor(hash / 2 ** 32) % SHARDS;
    this.shards[index] ??= { slots: new Uint32Array(8 * SLOT), used: 0 };
    const shard = this.shards[index];
    if (shard.used * SLOT > shard.slots.length * 0.8) shard.slots = grown(shard.slots);

    const { slots } = shard;
    const at = placeOf(slots, first, second);
    const before = slots[at + 2] as number;
    if (before === 0) {
      shard.used += by;
      this.size += by;
    }
    slots[at] = first;
    slots[at + 1] = second;
    slots[at + 2] = before + by;
    return before + by;
  }
}
