import type { z } from 'zod';
import type { Names } from '../../model/names.ts';
import type { Rule } from '../../rules/rule.ts';
import type { Destination } from '../destination.ts';
import type { Resolver } from '../resolver.ts';
import { section } from '../settings.ts';

export const alertsSchema = section({}).prefault({});

export interface AlertSettings {
  readonly rules: readonly Rule[];
}

export function resolveAlerts(
  _raw: z.output<typeof alertsSchema>,
  _destinations: Names<Destination>,
  _at: Resolver,
): AlertSettings {
  return { rules: [] };
}
