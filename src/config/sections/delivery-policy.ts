import { z } from 'zod';
import { DAY, HOUR } from '../../model/duration.ts';
import type { DeliveryPolicy } from '../config.ts';
import { duration, section, wholeNumber } from '../settings.ts';

/** The settings that every type of destination has. */
export const policyShape = {
  batchSize: wholeNumber(1, 100).default(100),
  concurrency: wholeNumber(1, 256).default(8),
  timeout: duration(HOUR).prefault('60s'),
  retry: section({
    first: duration(DAY).prefault('15s'),
    max: duration(DAY).prefault('60m'),
    deadline: duration(7 * DAY).prefault('24h'),
  })
    .refine(({ first, max }) => first <= max, 'The first delay must not be longer than max.')
    .prefault({}),
};

export function defaultPolicy(name: string): DeliveryPolicy {
  return { name, ...z.object(policyShape).parse({}) };
}
