import { formatDuration, SECOND } from '../model/duration.ts';
import { type Event, weightOf } from '../model/event.ts';
import { Problem } from '../model/problem.ts';

interface Request {
  readonly events: readonly Event[];
  readonly bytes: number;
  resolve(positions: number[]): void;
  reject(error: unknown): void;
}

const GROUP_BYTES = 4 * 1024 * 1024;
const QUEUE_BYTES = 64 * 1024 * 1024;
/** Longer than Kafka's retries, whose error says more. */
const PATIENCE = 12 * SECOND;

const stuck = (): Problem =>
  new Problem(
    'unavailable',
    `The log or the store has not answered for ${formatDuration(PATIENCE)}. Some events may have been stored, so send ` +
      'them again under the same event IDs.',
  );

/** Keeps one write in flight. Requests that come meanwhile share the next one, and so its fsync. */
export class GroupCommit {
  private readonly queue: Request[] = [];
  private queuedBytes = 0;
  private writing = false;
  private overdue = false;

  constructor(private readonly write: (events: readonly Event[], bytes: number) => Promise<number[]>) {}

  add(events: readonly Event[]): Promise<number[]> {
    return new Promise((resolve, reject) => {
      if (this.overdue) throw stuck();
      if (this.queuedBytes > QUEUE_BYTES)
        throw new Problem('unavailable', 'The log is not keeping up. Try again shortly.');
      const bytes = events.reduce((sum, event) => sum + weightOf(event.fields), 0);
      this.queue.push({ events, bytes, resolve, reject });
      this.queuedBytes += bytes;
      // The requests that came in with this one are read first.
      if (!this.writing) setImmediate(() => this.drain());
      this.writing = true;
    });
  }

  private async drain(): Promise<void> {
    while (this.queue.length > 0) {
      let bytes = 0;
      let size = 0;
      while (size < this.queue.length && bytes < GROUP_BYTES) bytes += (this.queue[size++] as Request).bytes;
      const group = this.queue.splice(0, size);
      this.queuedBytes -= bytes;
      const timer = setTimeout(() => {
        this.overdue = true;
        this.refuse(group, stuck());
      }, PATIENCE);
      try {
        const positions = await this.write(([] as Event[]).concat(...group.map(({ events }) => events)), bytes);
        let start = 0;
        for (const { events, resolve } of group) {
          resolve(positions.slice(start, start + events.length));
          start += events.length;
        }
      } catch (error) {
        this.refuse(group, error);
      }
      clearTimeout(timer);
      this.overdue = false;
    }
    this.writing = false;
  }

  /** Those behind would each wait as long for the same answer. */
  private refuse(group: readonly Request[], error: unknown): void {
    for (const { reject } of [...group, ...this.queue.splice(0)]) reject(error);
    this.queuedBytes = 0;
  }
}
