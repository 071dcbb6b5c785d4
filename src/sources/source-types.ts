import type { Source } from '../config/sections/sources.ts';
import type { SourceType } from './source-type.ts';

export async function typeOf(source: Source): Promise<SourceType<Source>> {
  if (source.type === 'kafka') return (await import('./kafka/source.ts')).kafkaSource;
  return (await import('./salesforce/source.ts')).salesforceSource;
}
