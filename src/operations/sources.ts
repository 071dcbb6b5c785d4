import { z } from 'zod';
import type { Services } from './services.ts';

export const sourceSchema = z.object({ name: z.string(), problems: z.array(z.string()) });

export async function viewSources(_hub: Services): Promise<z.output<typeof sourceSchema>[]> {
  return [];
}

export const SOURCE_OPERATIONS = {};
