const WORDS = 2 ** 21;
/** With this many, a third of all absent hashes pass for present. */
const USEFUL_UP_TO = 12 * WORDS;

const wordOf = (hash: number, salt: number): number => (Math.floor(hash / 2 ** 20) ^ salt) & (WORDS - 1);
/** A shift looks only at the five lowest bits of its count. */
const bitsOf = (hash: number): number => (1 << hash) | (1 << (hash >> 5)) | (1 << (hash >> 10)) | (1 << (hash >> 15));

/**
 * A Bloom filter of 52-bit hashes: it may take an absent one for present, but never the reverse. All of a node's indexes
 * share one, each under its own salt, so that it takes 8 MB however many there are.
 */
export class HashFilter {
  private readonly words = new Int32Array(WORDS);
  private size = 0;

  get isFull(): boolean {
    return this.size > USEFUL_UP_TO;
  }

  add(hash: number, salt: number): void {
    if (this.mayHave(hash, salt)) return;
    const word = wordOf(hash, salt);
    this.words[word] = (this.words[word] as number) | bitsOf(hash);
    this.size++;
  }

  mayHave(hash: number, salt: number): boolean {
    const bits = bitsOf(hash);
    return ((this.words[wordOf(hash, salt)] as number) & bits) === bits;
  }
}
