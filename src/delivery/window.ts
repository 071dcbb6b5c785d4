import { weightOf } from '../model/event.ts';
import type { Message } from '../model/message.ts';
import type { SizeLimit } from '../runtime/collections.ts';
import { type Parked, type Tries, UNTRIED } from '../store/parked.ts';

/** A message in the dispatcher's hands. */
export interface Entry {
  readonly message: Message;
  readonly bytes: number;
  readonly tries: Tries;
  readonly parked: boolean;
  /** Superseded or discarded since it was read. It is not sent. */
  cancelled: boolean;
}

/** Enough to keep every slot busy while the store is taken up with a subscriber's run. */
export const WINDOW_LIMIT: SizeLimit = { count: 4000, bytes: 8 * 1024 * 1024 };

/** Entries that may be sent now, oldest first. */
export class EntryQueue {
  private entries: Entry[] = [];

  get size(): number {
    return this.entries.length;
  }

  push(entry: Entry): void {
    this.entries.push(entry);
  }

  /** At least one, if there is one. */
  take(limit: SizeLimit): Entry[] {
    let count = 0;
    let bytes = 0;
    for (const entry of this.entries) {
      bytes += entry.bytes;
      if (count === limit.count || (count > 0 && bytes > limit.bytes)) break;
      count++;
    }
    return this.entries.splice(0, count);
  }

  takeWhere(wanted: (entry: Entry) => boolean): Entry[] {
    const taken = this.entries.filter(wanted);
    this.entries = this.entries.filter((entry) => !wanted(entry));
    return taken;
  }
}

/** The messages in memory, a lane for each record. Only the first of a lane is ever queued or in flight. */
export class Window {
  readonly fresh = new EntryQueue();
  readonly retries = new EntryQueue();
  /** The seqs before `next` that are neither finished nor parked, in order. */
  readonly open = new Set<number>();
  private readonly lanes = new Map<string, Entry[]>();
  /** Records with a lane here that are known to have a row in `parked` as well. */
  private readonly straddling = new Set<string>();
  /** Records whose first message has ended in a transaction that is not yet committed. */
  private readonly closing: string[] = [];
  private bytes = 0;

  /** `round` is how many messages the destination may have in flight. */
  constructor(
    public next: number,
    private readonly round: number,
  ) {}

  get room(): SizeLimit {
    const count = Math.max(WINDOW_LIMIT.count, 2 * this.round);
    return { count: count - this.open.size, bytes: WINDOW_LIMIT.bytes - this.bytes };
  }

  laneLength(record: string): number {
    return this.lanes.get(record)?.length ?? 0;
  }

  entries(): Entry[] {
    return [...this.lanes.values()].flat();
  }

  add(message: Message): void {
    this.open.add(message.seq);
    this.enter({ message, bytes: weightOf(message.fields), tries: UNTRIED, parked: false, cancelled: false });
  }

  /** Takes a parked message that is due, unless an earlier one of its record is still here. */
  addRetry({ message, attempts, failures, firstFailed, refused }: Parked): boolean {
    this.straddling.add(message.record);
    if (this.laneLength(message.record) > 0) return false;
    const tries = { attempts, failures, firstFailed, refused };
    this.enter({ message, bytes: weightOf(message.fields), tries, parked: true, cancelled: false });
    return true;
  }

  /** The records whose parked messages must not be fetched now. */
  busy(): string[] {
    return [...this.straddling].filter((record) => this.laneLength(record) > 0);
  }

  /** Removes the first of a lane. The next stays back until `committed`. */
  close({ message: { record } }: Entry): void {
    this.forget(this.lanes.get(record)?.shift() as Entry);
    this.closing.push(record);
  }

  /** Removes a whole lane, given its first, and gives the rest. */
  evict(first: Entry): Entry[] {
    const followers = this.lanes.get(first.message.record)?.splice(1) ?? [];
    for (const entry of followers) this.forget(entry);
    this.close(first);
    return followers;
  }

  committed(): void {
    for (const record of this.closing.splice(0)) {
      const first = this.lanes.get(record)?.[0];
      if (first) this.queue(first);
      else {
        this.lanes.delete(record);
        this.straddling.delete(record);
      }
    }
  }

  private enter(entry: Entry): void {
    this.bytes += entry.bytes;
    const lane = this.lanes.get(entry.message.record);
    if (lane) lane.push(entry);
    else {
      this.lanes.set(entry.message.record, [entry]);
      this.queue(entry);
    }
  }

  private queue(entry: Entry): void {
    (entry.parked ? this.retries : this.fresh).push(entry);
  }

  private forget(entry: Entry): void {
    this.open.delete(entry.message.seq);
    this.bytes -= entry.bytes;
  }
}
