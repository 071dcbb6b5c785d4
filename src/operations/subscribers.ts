import { z } from 'zod';
import { isoTime, timestamp } from './operation.ts';
import type { Services } from './services.ts';

export const subscriberSchema = z.object({
  client: z.string(),
  channel: z.string().describe('Such as /event/Order_Event__e'),
  replayId: z.int().describe('It has been sent everything up to here'),
  lag: z.int().describe('Replay IDs that it has yet to be sent'),
  since: timestamp,
});

export interface Subscription {
  readonly client: string;
  readonly since: number;
  readonly position: number;
  /** Shared by the subscriptions to one channel. */
  readonly feed: { readonly name: string; latest(): Promise<number> };
}

/** The CometD subscriptions on this node. */
export class Subscribers extends Set<Subscription> {}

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
