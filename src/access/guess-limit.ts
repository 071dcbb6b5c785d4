import { SECOND } from '../model/duration.ts';

const FREE_GUESSES = 20;
const GUESS_INTERVAL = 3 * SECOND;
const MOST_ADDRESSES = 10_000;

interface Guesser {
  /** Each guess moves this on by one interval. */
  busyUntil: number;
  /** A client that is set up wrongly repeats one secret, which is no guessing. */
  readonly tried: Set<string>;
}

/** Allows each address a burst of wrong secrets, and after that one every few seconds. */
export class GuessLimit {
  private readonly guessers = new Map<string, Guesser>();

  constructor(private readonly now: () => number) {}

  isSpent(address: string): boolean {
    return (this.guessers.get(address)?.busyUntil ?? 0) - this.now() > (FREE_GUESSES - 1) * GUESS_INTERVAL;
  }

  noteWrong(address: string, guess: string): void {
    const guesser = this.guessers.get(address) ?? { busyUntil: 0, tried: new Set() };
    if (guesser.tried.has(guess)) return;
    if (guesser.tried.size >= FREE_GUESSES) guesser.tried.clear();
    guesser.tried.add(guess);
    guesser.busyUntil = Math.max(guesser.busyUntil, this.now()) + GUESS_INTERVAL;

    // The address that guessed longest ago makes way.
    this.guessers.delete(address);
    this.guessers.set(address, guesser);
    if (this.guessers.size > MOST_ADDRESSES) this.guessers.delete(this.guessers.keys().next().value as string);
  }
}
