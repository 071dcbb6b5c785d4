import type { ReadLimit } from '../../log/event-log.ts';
import type { Channel } from '../../model/channel.ts';
import type { Services } from '../../services/services.ts';
import { readChannel } from '../../store/channels.ts';
import { oldestOf } from '../../subscriber/accepted-events.ts';
import { streamedName } from '../event-schema.ts';
import { ChannelReader } from './channel-reader.ts';
import { type Item, Page } from './page.ts';

/** Where a Bayeux channel's events come from, under one config. */
export interface FeedSource {
  /** A client needs the right to subscribe to the channel of one of these. */
  readonly readers: readonly ChannelReader[];
  /** The lowest and the highest replay ID after which a subscription can start. */
  range(): Promise<{ oldest: number; newest: number }>;
  /** The highest replay ID that can be read. */
  latest(): Promise<number>;
  /** Throws `replay-id-expired` if events after `after` are gone. */
  read(after: number): Promise<{ page: Page; latest: number }>;
}

export const READ: ReadLimit = { events: 4000, bytes: 1024 * 1024 };

export function bayeuxName(channel: Channel): string {
  return `/${channel.kind === 'event' ? 'event' : 'data'}/${streamedName(channel)}`;
}

export function channelSource(hub: Services, channel: Channel): FeedSource {
  const { name } = channel;
  const reader = new ChannelReader(hub, channel, bayeuxName(channel));
  return {
    readers: [reader],
    async range() {
      const match = await reader.stream.verify();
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
