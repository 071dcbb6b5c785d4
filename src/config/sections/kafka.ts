import { z } from 'zod';
import type { KafkaSettings } from '../config.ts';
import type { Resolver } from '../resolver.ts';
import { nonEmptyList, section, text } from '../settings.ts';
import { clientTlsSchema, resolveTls } from './tls.ts';

export const kafkaSchema = section({
  brokers: z.preprocess(
    (value) => (typeof value === 'string' ? value.split(/\s*,\s*/) : value),
    nonEmptyList(z.string().regex(/^[^\s/]+:\d+$/, 'A broker is written host:port, such as localhost:9092.')),
  ),
  topicPrefix: z
    .string()
    .regex(/^[\w.-]{1,100}$/, 'A prefix has up to 100 letters, digits, dots, - and _.')
    .default('postrider'),
  tls: clientTlsSchema.optional(),
  sasl: section({
    mechanism: z.preprocess(
      (value) => (typeof value === 'string' ? value.toLowerCase() : value),
      z.enum(['plain', 'scram-sha-256', 'scram-sha-512']),
    ),
    username: text,
    password: text,
  }).optional(),
});

export function resolveKafka(raw: z.output<typeof kafkaSchema>, at: Resolver): KafkaSettings {
  return { ...raw, tls: raw.tls && resolveTls(raw.tls, at.at('tls')) };
}
