import type { ReadLimit } from '../../log/event-log.ts';
import type { Channel } from '../../model/channel.ts';
import { SECOND } from '../../model/duration.ts';
import type { HandOff } from '../../runtime/hand-off.ts';
import { type Services, streamNamed } from '../../services/services.ts';
import { readAcceptedOnce } from '../../subscriber/accepted-events.ts';
import type { Stream, StreamEntry } from '../../subscriber/stream.ts';
import { type PayloadWriter, payloadWriter } from './payloads.ts';

/** Comparing the log with the store costs more than a read of live events does. */
const VERIFY_EVERY = SECOND;

/** Reads one object's or event type's events, and writes them for the Bayeux channel `name`. */
export class ChannelReader {
  readonly write: PayloadWriter;
  readonly stream: Stream;
  /** Its name in `recent`, where another feed may have the same events. */
  private readonly key: string;
  private recent?: HandOff<StreamEntry>;
  private verifiedAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly hub: Services,
    readonly channel: Channel,
    name: string,
  ) {
    this.write = payloadWriter(channel, name);
    this.stream = streamNamed(hub, channel.name);
    this.key = `${name} ${channel.name}`;
  }

  /** Keeps what this node appends in `recent`, so that live events are not read back from the log. */
  follow(recent: HandOff<StreamEntry>, until: AbortSignal): void {
    const follower = {
      appended: (entries: readonly StreamEntry[], bytes: number): void => {
        const first = (entries[0] as StreamEntry).replayId;
        // Another node's events may lie between those of a large append.
        if (entries.at(-1)?.replayId === first + entries.length - 1) recent.put(this.key, first, entries, bytes);
      },
    };
    this.recent = recent;
    this.stream.followers.add(follower);
    until.addEventListener('abort', () => {
      this.stream.followers.delete(follower);
      recent.dropBefore(this.key, Number.POSITIVE_INFINITY);
    });
  }

  async read(after: number, limit: ReadLimit): ReturnType<typeof readAcceptedOnce> {
    if (performance.now() - this.verifiedAt > VERIFY_EVERY) {
      await this.stream.verify();
      this.verifiedAt = performance.now();
    }
    return readAcceptedOnce(this.hub.db, this.stream, after, limit, { read: this.entriesAfter });
  }

  private readonly entriesAfter: Stream['read'] = async (after, limit) => {
    let entries: StreamEntry[] = [];
    for (let bytes = 0; entries.length < limit.events && bytes < limit.bytes; ) {
      const run = this.recent?.take(this.key, after + entries.length + 1);
      if (!run) break;
      for (const entry of run.items) entries.push(entry);
      bytes += run.bytes;
    }
    if (entries.length > 0) return entries;
    entries = await this.stream.read(after, limit);
    this.recent?.dropBefore(this.key, (entries.at(-1)?.replayId ?? 0) + 1);
    return entries;
  };
}
