import type { KafkaSource } from '../../config/sections/sources/kafka.ts';
import type { FieldMaps } from '../field-map.ts';
import type { Reading } from '../source-type.ts';
import { committedBatches } from './committed-batches.ts';
import { Interpreter } from './interpreter.ts';
import { SourceTopic } from './source-topic.ts';

const FETCH = { maxWaitTime: 0, maxBytes: 1024 * 1024, partitionBytes: 1024 * 1024 };

/** Reads the latest messages of each partition, which show the fields as they are now. */
export async function sampleTopic(source: KafkaSource, maps: FieldMaps, limit: number): Promise<Reading[]> {
  const topic = new SourceTopic(source);
  const interpreter = new Interpreter(source, maps);
  const readings: Reading[] = [];
  try {
    const { partitions } = await topic.layout();
    const share = Math.max(Math.ceil(limit / partitions.length), 5);
    for (const partition of partitions) {
      if (readings.length >= limit) break;
      const [start, end] = await Promise.all([topic.offset(partition, 'start'), topic.offset(partition, 'end')]);
      for (let from = -1, next = Math.max(start, end - share); next > from && next < end; ) {
        from = next;
        for (const fetched of await topic.fetch(partition.leader, [[partition.number, from]], FETCH)) {
          if (fetched.error) throw topic.failure(fetched.error);
          for await (const batch of committedBatches(fetched, from)) {
            for (const message of batch.messages) {
              if (message.offset < end)
                readings.push(interpreter.read(message, '', String(partition.number), Date.now()));
            }
            next = batch.next;
          }
        }
      }
    }
    return readings;
  } finally {
    topic.close();
  }
}
