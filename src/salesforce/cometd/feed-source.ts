import type { ReadLimit } from '../../log/event-log.ts';
import type { Channel } from '../../model/channel.ts';
import { SECOND } from '../../model/duration.ts';
import { type Services, streamNamed } from '../../services/services.ts';
import { readChannel } from '../../store/channels.ts';
import { oldestOf, readAcceptedOnce } from '../../subscriber/accepted-events.ts';
import { streamedName } from '../event-schema.ts';
import { type Item, Page } from './page.ts';
import { type PayloadWriter, payloadWriter } from './payloads.ts';

/** Where a Bayeux channel's events come from, under one config. */
export interface FeedSource {
  /** A client needs the right to subscribe to one of these. */
  readonly channels: readonly Channel[];
  /** The lowest and the highest replay ID after which a subscription can start. */
  range(): Promise<{ oldest: number; newest: number }>;
  /** The highest replay ID that can be read. */
  latest(): Promise<number>;
  /** Throws `replay-id-expired` if events after `after` are gone. */
  read(after: number): Promise<{ page: Page; latest: number }>;
}

export const READ: ReadLimit = { events: 4000, bytes: 1024 * 1024 };
/** Comparing the log with the store costs more than a read of live events does. */
const VERIFY_EVERY = SECOND;

export function bayeuxName(channel: Channel): string {
  return `/${channel.kind === 'event' ? 'event' : 'data'}/${streamedName(channel)}`;
}

/** Reads one object's or event type's events, and writes them for the Bayeux channel `name`. */
export class ChannelReader {
  readonly write: PayloadWriter;
  private verifiedAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly hub: Services,
    private readonly channel: Channel,
    name: string,
  ) {
    this.write = payloadWriter(channel, name);
  }

  async read(after: number, limit: ReadLimit): ReturnType<typeof readAcceptedOnce> {
    const stream = streamNamed(this.hub, this.channel.name);
    if (performance.now() - this.verifiedAt > VERIFY_EVERY) {
      await stream.verify();
      this.verifiedAt = performance.now();
    }
    return readAcceptedOnce(this.hub.db, stream, after, limit);
  }
}

export function channelSource(hub: Services, channel: Channel): FeedSource {
  const { name } = channel;
  const reader = new ChannelReader(hub, channel, bayeuxName(channel));
  return {
    channels: [channel],
    async range() {
      const match = await streamNamed(hub, name).verify();
      return { oldest: oldestOf(match), newest: match.row.base + match.bounds.end };
    },
    latest: async () => (await hub.db.read((store) => readChannel(store, name))).cursor,
    async read(after) {
      const { events, position, cursor } = await reader.read(after, READ);
      function* items(): Generator<Item> {
        for (const event of events)
          yield { replayId: event.replayId, channel: name, message: reader.write(event, event.replayId) };
      }
      return { page: new Page(after, position, items()), latest: cursor };
    },
  };
}
