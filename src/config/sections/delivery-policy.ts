import { z } from 'zod';
import { DAY, HOUR, type Milliseconds, parseDuration } from '../../model/duration.ts';
import type { DeliveryPolicy } from '../destination.ts';
import { duration, section, wholeNumber } from '../settings.ts';

const RATE = /^([1-9]\d{0,4}) ?\/ ?([1-9]\d{0,3})?([smhd])$/;

const rate = z
  .string()
  .regex(RATE, 'Must be a number of requests up to 99999 and a time, such as 10/s, 600/m or 5/10s.')
  .transform((value) => {
    const [, count, size = '1', unit] = RATE.exec(value) as RegExpExecArray;
    return { count: Number(count), per: parseDuration(size + unit) as Milliseconds };
  })
  .meta({ kind: 'rate' });

export const concurrency = wholeNumber(1, 256).describe('The most requests in flight.');
export const batchSize = wholeNumber(1, 100).describe('The most messages in one request.');

/** The settings that every type of destination has. */
export const singlePolicyShape = {
  concurrency: concurrency.default(8),
  rateLimit: rate.optional().describe('The most requests in a span of time, such as 10/s, 600/m or 5/10s.'),
  timeout: duration(HOUR).prefault('60s').describe('How long one request may take.'),
  retry: section({
    first: duration(DAY).prefault('15s').describe('The first delay, which doubles after each failure.'),
    max: duration(DAY).prefault('60m').describe('The longest delay.'),
    deadline: duration(7 * DAY)
      .prefault('24h')
      .describe('When a message that still fails becomes a dead letter.'),
  })
    .refine(({ first, max }) => first <= max, 'The first delay must not be longer than max.')
    .prefault({})
    .describe('When a failed message is tried again.'),
};

/** Those of a type that sends batches. */
export const policyShape = { batchSize: batchSize.default(100), ...singlePolicyShape };

export const DEFAULT_POLICY: Omit<DeliveryPolicy, 'name'> = z.object(policyShape).parse({});
