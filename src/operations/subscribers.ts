import { z } from 'zod';
import type { Services } from '../services/services.ts';
import type { Subscription } from '../services/subscribers.ts';
import { isoTime, timestamp } from './operation.ts';

export const subscriberSchema = z.object({
  client: z.string(),
  channel: z.string().describe('Such as /event/Order_Event__e'),
  replayId: z.int().describe('It has been sent everything up to here'),
  lag: z.int().describe('Replay IDs that it has yet to be sent'),
  since: timestamp,
});

/** The furthest behind come first. */
export async function viewSubscribers({ subscribers }: Services): Promise<z.output<typeof subscriberSchema>[]> {
  const latest = new Map<Subscription['feed'], number>();
  const views: z.output<typeof subscriberSchema>[] = [];
  for (const { client, since, position, feed } of [...subscribers]) {
    const end = latest.get(feed) ?? (await feed.latest());
    latest.set(feed, end);
    views.push({
      client,
      channel: feed.name,
      replayId: position,
      lag: Math.max(end - position, 0),
      since: isoTime(since),
    });
  }
  return views.sort((a, b) => b.lag - a.lag);
}
