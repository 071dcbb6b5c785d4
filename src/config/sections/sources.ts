import { z } from 'zod';
import type { Channel } from '../../model/channel.ts';
import { didYouMean, type Names } from '../../model/names.ts';
import { isPlainObject } from '../../model/values.ts';
import type { KafkaSettings } from '../config.ts';
import type { Resolver } from '../resolver.ts';
import { label, named } from '../settings.ts';
import { type KafkaSource, kafkaSourceSchema, resolveKafkaSource } from './sources/kafka.ts';
import { resolveSalesforceSource, type SalesforceSource, salesforceSourceSchema } from './sources/salesforce.ts';

export type Source = KafkaSource | SalesforceSource;

export interface SourceContext {
  readonly channels: Names<Channel>;
  /** The hub's own. */
  readonly kafka?: KafkaSettings;
}

function unknownType({ input }: { input?: unknown }): string | undefined {
  if (!isPlainObject(input)) return undefined;
  const hint = didYouMean(String(input.type ?? ''), ['kafka', 'salesforce']);
  return input.type === undefined ? `Is required. ${hint}` : `There is no such type of source. ${hint}`;
}

export const sourcesSchema = named(
  label,
  z.discriminatedUnion('type', [kafkaSourceSchema, salesforceSourceSchema], { error: unknownType }),
);

export function resolveSources(raw: z.output<typeof sourcesSchema>, context: SourceContext, at: Resolver): Source[] {
  return at.each(raw, (name, settings, here): Source | undefined =>
    settings.type === 'kafka'
      ? resolveKafkaSource(name, settings, context, here)
      : resolveSalesforceSource(name, settings, context, here),
  );
}
