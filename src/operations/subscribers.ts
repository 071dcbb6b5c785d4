import { z } from 'zod';
import type { Services } from './services.ts';

export const subscriberSchema = z.object({});

/** The CometD subscriptions on this node. */
export class Subscribers {}

export async function viewSubscribers(_hub: Services): Promise<z.output<typeof subscriberSchema>[]> {
  return [];
}
