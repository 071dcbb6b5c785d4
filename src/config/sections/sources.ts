import type { z } from 'zod';
import type { Channel } from '../../model/channel.ts';
import type { Names } from '../../model/names.ts';
import type { KafkaSettings } from '../config.ts';
import type { Resolver } from '../resolver.ts';
import { label, named, oneOf } from '../settings.ts';
import { type KafkaSource, kafkaSourceSchema, resolveKafkaSource } from './sources/kafka.ts';
import { resolveSalesforceSource, type SalesforceSource, salesforceSourceSchema } from './sources/salesforce.ts';

export type Source = KafkaSource | SalesforceSource;

export interface SourceContext {
  readonly channels: Names<Channel>;
  /** The hub's own. */
  readonly kafka?: KafkaSettings;
}

export const sourcesSchema = named(label, oneOf({ kafka: kafkaSourceSchema, salesforce: salesforceSourceSchema }));

export function resolveSources(raw: z.output<typeof sourcesSchema>, context: SourceContext, at: Resolver): Source[] {
  return at.each(raw, (name, settings, here): Source | undefined =>
    settings.type === 'kafka'
      ? resolveKafkaSource(name, settings, context, here)
      : resolveSalesforceSource(name, settings, context, here),
  );
}
