import type { z } from 'zod';
import type { Channel } from '../../model/channel.ts';
import type { Names } from '../../model/names.ts';
import type { KafkaSettings } from '../config.ts';
import type { Resolver } from '../resolver.ts';
import { section } from '../settings.ts';

export const sourcesSchema = section({}).prefault({});

export interface Source {
  readonly name: string;
}

export function resolveSources(
  _raw: z.output<typeof sourcesSchema>,
  _context: { channels: Names<Channel>; kafka?: KafkaSettings },
  _at: Resolver,
): Source[] {
  return [];
}
