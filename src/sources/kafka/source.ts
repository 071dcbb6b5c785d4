import type { KafkaSource } from '../../config/sections/sources/kafka.ts';
import type { SourceType } from '../source-type.ts';

function unavailable(): never {
  throw new Error('This release cannot read from Kafka.');
}

export const kafkaSource: SourceType<KafkaSource> = { open: unavailable, sample: unavailable };
