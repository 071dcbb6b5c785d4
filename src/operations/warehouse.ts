import { z } from 'zod';
import type { Services } from './services.ts';

export const warehouseSchema = z.object({ problems: z.array(z.string()) });

export async function viewWarehouse(_hub: Services): Promise<z.output<typeof warehouseSchema> | null> {
  return null;
}

export const WAREHOUSE_OPERATIONS = {};
