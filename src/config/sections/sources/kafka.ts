import { z } from 'zod';
import type { KafkaSettings } from '../../config.ts';
import type { Resolver } from '../../resolver.ts';
import { nonEmptyList, section, text } from '../../settings.ts';
import { kafkaSchema, resolveKafka } from '../kafka.ts';
import type { SourceContext } from '../sources.ts';
import { type FieldMapping, fieldMappingShape, resolveFieldMapping, type SourceBase } from './field-mapping.ts';

export const kafkaSourceSchema = section({
  type: z.literal('kafka'),
  topic: z
    .string()
    .regex(/^[\w.-]{1,249}$/, 'A topic has up to 249 letters, digits, dots, - and _.')
    .describe('The topic to read.'),
  format: z
    .enum(['native', 'debezium'])
    .default('native')
    .describe("Events as the publish call takes them, or Debezium's changes."),
  decimals: z
    .literal('string')
    .optional()
    .describe('Says that Debezium writes decimals as text, where its messages have no schema.'),
  object: text.describe('The object or event that it feeds.'),
  id: nonEmptyList(text).optional().describe("The source's fields whose values make the record's ID."),
  ...fieldMappingShape,
  brokers: kafkaSchema.shape.brokers.optional().describe("The topic's brokers. By default, the hub's own."),
  tls: kafkaSchema.shape.tls,
  sasl: kafkaSchema.shape.sasl,
});

export interface KafkaSource extends SourceBase {
  readonly type: 'kafka';
  readonly kafka: KafkaSettings;
  readonly topic: string;
  readonly format: 'native' | 'debezium';
  /** Says that the connector has `decimal.handling.mode=string`, which only a message with a schema shows. */
  readonly decimals?: 'string';
  readonly mappings: readonly [FieldMapping];
  /** The source's fields whose values make the record's ID. */
  readonly id?: readonly string[];
}

export function resolveKafkaSource(
  name: string,
  { type, topic, format, decimals, object, id, brokers, tls, sasl, ...mapping }: z.output<typeof kafkaSourceSchema>,
  context: SourceContext,
  at: Resolver,
): KafkaSource | undefined {
  const channel = at.at('object').find(context.channels, object, 'object or event');
  const own = context.kafka;
  const kafka = brokers ? resolveKafka({ brokers, tls, sasl, topicPrefix: '' }, at) : own;
  if (!kafka) return at.mistake('Add brokers, such as [localhost:9092]. The hub has no Kafka of its own to read from.');
  if (!brokers && (tls || sasl)) at.mistake("With tls or sasl, add brokers. Without them the hub's kafka is used.");
  if (
    own?.brokers.some((broker) => kafka.brokers.includes(broker)) &&
    context.channels.all.some((fed) => topic === `${own.topicPrefix}.${fed.name}`)
  ) {
    at.at('topic').mistake("This is one of the hub's own topics. Produce to a topic of your own.");
  }
  return (
    channel && { name, type, kafka, topic, format, decimals, id, mappings: [resolveFieldMapping(channel, mapping, at)] }
  );
}
