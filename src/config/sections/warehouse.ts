import type { z } from 'zod';
import type { Channel } from '../../model/channel.ts';
import type { Names } from '../../model/names.ts';
import type { Resolver } from '../resolver.ts';
import { section } from '../settings.ts';

export const warehouseSchema = section({});

export type WarehouseSettings = z.output<typeof warehouseSchema>;

export function resolveWarehouse(
  raw: z.output<typeof warehouseSchema>,
  _context: { channels: Names<Channel>; dataDir: string; database?: string },
  _at: Resolver,
): WarehouseSettings {
  return raw;
}
