import type { z } from 'zod';
import type { Channel } from '../../model/channel.ts';
import type { Names } from '../../model/names.ts';
import type { Client } from '../config.ts';
import type { Resolver } from '../resolver.ts';
import { section } from '../settings.ts';

export const callbackSchema = section({});

export type Callback = z.output<typeof callbackSchema>;

export function resolveCallback(
  raw: z.output<typeof callbackSchema>,
  _context: { channels: Names<Channel>; clients: readonly Client[]; url: string },
  _at: Resolver,
): Callback {
  return raw;
}
