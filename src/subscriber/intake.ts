import { setTimeout as sleep } from 'node:timers/promises';
import { type Milliseconds, SECOND } from '../model/duration.ts';
import type { HandOff } from '../runtime/hand-off.ts';
import type { Loop } from '../runtime/loop.ts';
import type { Signals } from '../runtime/signals.ts';
import type { LocalSubscriber, Stream, StreamEntry } from './stream.ts';

/** A long run shares its fsync and its index pages among more events. */
const RUN = { events: 2000, bytes: 2 * 1024 * 1024 };
/** How many runs publishers may be ahead: the one in hand, and the next. */
const RUNS_AHEAD = 2;
const LONGEST_PACING: Milliseconds = 200;
/**
 * After a run that was no lone request, a short next one gathers for a moment. Under a crowd of small publishers, a
 * transaction for every few events would cost more than the events.
 */
const GATHER = { from: 16, below: 250, time: 40 };
/** Other nodes signal their appends. This catches a signal that was lost. */
const POLL = 15 * SECOND;

/** Feeds a subscriber: from memory what this node has just published, and from the log all else. */
export class Intake implements LocalSubscriber {
  private logMayHaveMore = true;
  private bytesAnEvent = 0;
  private crowded = false;
  private foundNothing = false;
  /** The position as of the last run whose own work is done. */
  private decided: number;
  private readonly paced = new Set<() => void>();

  constructor(
    private readonly stream: Stream,
    private readonly handOff: HandOff<StreamEntry>,
    private readonly loop: Loop,
    signals: Signals,
    /** The last replay ID that has been given out. */
    private position: number,
  ) {
    this.decided = position;
    const readLog = (): void => {
      this.logMayHaveMore = true;
      loop.wake();
    };
    signals.on(stream.appendedTopic, readLog, loop.signal);
    stream.subscriber = this;
  }

  /** Waits until there may be a run to take. False once the loop is stopped. */
  async hasMore(): Promise<boolean> {
    const { stream, loop } = this;
    const waiting = stream.head + stream.appending - this.position;
    if (this.crowded && waiting >= GATHER.from && waiting < GATHER.below && !this.isBehind()) await sleep(GATHER.time);
    if (!this.logMayHaveMore && (this.foundNothing || stream.head <= this.position)) await this.idle();
    return loop.running;
  }

  /** The next run, which may be empty. */
  async take(): Promise<readonly StreamEntry[]> {
    const run = this.fromMemory();
    const entries = run.length > 0 ? run : await this.fromLog();
    this.position = entries.at(-1)?.replayId ?? this.position;
    this.crowded = entries.length >= GATHER.from;
    this.foundNothing = entries.length === 0;
    return entries;
  }

  /** Lets in the publishers that are waiting. Their work then overlaps the store's, not the subscriber's own. */
  committing(): void {
    this.decided = this.position;
    if (this.paced.size > 0 && !this.isBehind()) setImmediate(() => this.letIn());
  }

  room(): Promise<void> | undefined {
    if (this.paced.size === 0 && !this.isBehind()) return undefined;
    return new Promise((resolve) => {
      const resume = (): void => {
        clearTimeout(timer);
        this.paced.delete(resume);
        resolve();
      };
      const timer = setTimeout(resume, LONGEST_PACING);
      this.paced.add(resume);
    });
  }

  appended(entries: readonly StreamEntry[], bytes: number): void {
    const first = (entries[0] as StreamEntry).replayId;
    // Another node's events may lie between those of a large append.
    const gapless = entries.at(-1)?.replayId === first + entries.length - 1;
    if (gapless) this.handOff.put(this.stream.channel.name, first, entries, bytes);
    this.bytesAnEvent = bytes / entries.length;
    this.loop.wake();
  }

  close(): void {
    if (this.stream.subscriber === this) this.stream.subscriber = undefined;
    this.handOff.dropBefore(this.stream.channel.name, Number.POSITIVE_INFINITY);
    this.letIn();
  }

  private async idle(): Promise<void> {
    do {
      this.letIn();
      const started = performance.now();
      await this.loop.idle(POLL);
      if (performance.now() - started > POLL - SECOND) this.logMayHaveMore = true;
    } while (this.loop.running && !this.logMayHaveMore && this.stream.head <= this.position);
  }

  private letIn(): void {
    for (const resume of this.paced) resume();
  }

  private isBehind(): boolean {
    const ahead = this.stream.head + this.stream.appending - this.decided;
    // Many channels, each only a little behind, fill the cache together.
    if (ahead > 0 && this.handOff.isCrowded) return true;
    return ahead >= RUNS_AHEAD * RUN.events || ahead * this.bytesAnEvent >= RUNS_AHEAD * RUN.bytes;
  }

  private fromMemory(): StreamEntry[] {
    const entries: StreamEntry[] = [];
    for (let bytes = 0; entries.length < RUN.events && bytes < RUN.bytes; ) {
      const run = this.handOff.take(this.stream.channel.name, this.position + entries.length + 1);
      if (!run) break;
      for (const entry of run.items) entries.push(entry);
      bytes += run.bytes;
    }
    return entries;
  }

  private async fromLog(): Promise<StreamEntry[]> {
    this.logMayHaveMore = false;
    const entries = await this.stream.read(this.position, RUN);
    if (entries.length > 0) this.logMayHaveMore = true;
    this.handOff.dropBefore(this.stream.channel.name, (entries.at(-1)?.replayId ?? 0) + 1);
    return entries;
  }
}
