import { z } from 'zod';
import { DAY, HOUR, type Milliseconds, parseDuration } from '../../model/duration.ts';
import type { DeliveryPolicy } from '../config.ts';
import { duration, section, wholeNumber } from '../settings.ts';

const RATE = /^([1-9]\d{0,4}) ?\/ ?([1-9]\d{0,3})?([smhd])$/;

const rate = z
  .string()
  .regex(RATE, 'Must be a number of requests up to 99999 and a time, such as 10/s, 600/m or 5/10s.')
  .transform((value) => {
    const [, count, size = '1', unit] = RATE.exec(value) as RegExpExecArray;
    return { count: Number(count), per: parseDuration(size + unit) as Milliseconds };
  });

/** The settings that every type of destination has. */
export const singlePolicyShape = {
  concurrency: wholeNumber(1, 256).default(8),
  rateLimit: rate.optional(),
  timeout: duration(HOUR).prefault('60s'),
  retry: section({
    first: duration(DAY).prefault('15s'),
    max: duration(DAY).prefault('60m'),
    deadline: duration(7 * DAY).prefault('24h'),
  })
    .refine(({ first, max }) => first <= max, 'The first delay must not be longer than max.')
    .prefault({}),
};

/** Those of a type that sends batches. */
export const policyShape = { batchSize: wholeNumber(1, 100).default(100), ...singlePolicyShape };

export function defaultPolicy(name: string): DeliveryPolicy {
  return { name, ...z.object(policyShape).parse({}) };
}
