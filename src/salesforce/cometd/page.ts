/** An event's message, and the object or event type that a client must have the right to read. */
export interface Item {
  readonly replayId: number;
  readonly channel: string;
  readonly message: string | undefined;
}

/** The messages of one answer to a poll, each followed by a comma. */
export class Batch {
  readonly parts: Buffer[] = [];
  bytes = 0;
  isFull = false;

  constructor(readonly limit: number) {}
}

/**
 * Each message is encoded here as soon as it is made, so that the collector never has to move it. This also bounds a
 * page, since an event of a few bytes in the log may have hundreds of null fields as a message.
 */
const scratch = Buffer.allocUnsafeSlow(3 * 1024 * 1024);

/** The messages with replay IDs above `after` and up to `upTo`, written once and sent to every subscriber as they are. */
export class Page {
  readonly upTo: number;
  private readonly buffer: Buffer;
  private readonly replayIds: number[] = [];
  private readonly channels: string[] = [];
  /** Where each message starts, and then where the last one ends. */
  private readonly offsets = [0];
  private readonly distinctChannels: readonly string[];

  constructor(
    readonly after: number,
    upTo: number,
    items: Iterable<Item>,
  ) {
    let space = scratch;
    let length = 0;
    this.upTo = upTo;
    for (const { replayId, channel, message } of items) {
      if (message === undefined) continue;
      const mostBytes = 3 * message.length + 1;
      if (length + mostBytes > space.length) {
        if (length > 0) {
          this.upTo = replayId - 1;
          break;
        }
        space = Buffer.allocUnsafe(mostBytes);
      }
      length += space.write(`${message},`, length);
      this.offsets.push(length);
      this.replayIds.push(replayId);
      this.channels.push(channel);
    }
    this.buffer = Buffer.allocUnsafeSlow(length);
    space.copy(this.buffer, 0, 0, length);
    this.distinctChannels = [...new Set(this.channels)];
  }

  get bytes(): number {
    return this.buffer.length + 24 * this.replayIds.length + 500;
  }

  /** Adds to the batch the readable messages after `position` that fit, and gives the position that they reach. */
  copyTo(batch: Batch, position: number, readable: ReadonlySet<string>): number {
    const { replayIds, offsets, channels } = this;
    const readsAll = this.distinctChannels.every((channel) => readable.has(channel));
    let index = replayIds.findIndex((replayId) => replayId > position);
    if (index < 0) return this.upTo;

    let from = index;
    const flush = (): void => {
      if (index > from) batch.parts.push(this.buffer.subarray(offsets[from], offsets[index]));
      from = index + 1;
    };
    for (; index < replayIds.length; index++) {
      if (readsAll || readable.has(channels[index] as string)) {
        const size = (offsets[index + 1] as number) - (offsets[index] as number);
        batch.isFull = batch.bytes > 0 && batch.bytes + size > batch.limit;
        if (batch.isFull) break;
        batch.bytes += size;
      } else flush();
    }
    flush();
    return batch.isFull ? Math.max(replayIds[index - 1] ?? 0, position) : this.upTo;
  }
}
