import { HandOff } from '../../runtime/hand-off.ts';
import { RELOADED, type Services } from '../../services/services.ts';
import type { StreamEntry } from '../../subscriber/stream.ts';
import type { Cursor } from './cursor.ts';
import { Feed } from './feed.ts';
import { PageCache } from './page-cache.ts';

const RECENT_BYTES = 6 * 1024 * 1024;

/** Keeps a feed open for each channel that has a subscription on this node. */
export class Feeds {
  private readonly open = new Map<string, Feed>();
  private readonly cache = new PageCache();
  private readonly recent = new HandOff<StreamEntry>(RECENT_BYTES);

  constructor(
    private readonly hub: Services,
    until: AbortSignal,
  ) {
    const configure = (): void => {
      for (const feed of this.open.values()) feed.configure();
    };
    hub.db.signals.on(RELOADED, configure, until);
  }

  join(name: string, cursorOn: (feed: Feed) => Cursor): Cursor {
    const feed = this.open.get(name) ?? new Feed(this.hub, name, this.cache, this.recent);
    this.open.set(name, feed);
    const cursor = cursorOn(feed);
    feed.listeners.add(cursor);
    this.hub.subscribers.add(cursor);
    return cursor;
  }

  leave(cursor: Cursor): void {
    const { feed } = cursor;
    this.hub.subscribers.delete(cursor);
    feed.listeners.delete(cursor);
    if (feed.listeners.size > 0) return;
    feed.close();
    this.open.delete(feed.name);
  }
}
