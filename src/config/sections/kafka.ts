import { z } from 'zod';
import type { KafkaSettings } from '../config.ts';
import type { Resolver } from '../resolver.ts';
import { nonEmptyList, section, text } from '../settings.ts';
import { clientTlsSchema, resolveTls } from './tls.ts';

export const kafkaSchema = section({
  brokers: z
    .preprocess(
      (value) => (typeof value === 'string' ? value.split(/\s*,\s*/) : value),
      nonEmptyList(z.string().regex(/^[^\s/]+:\d+$/, 'A broker is written host:port, such as localhost:9092.')),
    )
    .meta({ shorthand: text })
    .describe('Brokers as host:port, in a list or with commas between them.'),
  topicPrefix: z
    .string()
    .regex(/^[\w.-]{1,100}$/, 'A prefix has up to 100 letters, digits, dots, - and _.')
    .default('postrider')
    .describe("What the names of the hub's topics start with."),
  tls: clientTlsSchema.optional(),
  sasl: section({
    mechanism: z
      .preprocess(
        (value) => (typeof value === 'string' ? value.toLowerCase() : value),
        z.enum(['plain', 'scram-sha-256', 'scram-sha-512']),
      )
      .meta({ shorthand: text.regex(/^[Pp][Ll][Aa][Ii][Nn]$|-(256|512)$/) })
      .describe('The SASL mechanism.'),
    username: text.describe("The user's name."),
    password: text.describe("The user's password."),
  })
    .optional()
    .describe('The login at the brokers.'),
});

export function resolveKafka(raw: z.output<typeof kafkaSchema>, at: Resolver): KafkaSettings {
  return { ...raw, tls: raw.tls && resolveTls(raw.tls, at.at('tls')) };
}
