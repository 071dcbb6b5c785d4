import { runsOf } from '../../runtime/collections.ts';
import { Mutex } from '../../runtime/mutex.ts';
import { isKafkaError } from './kafka-error.ts';
import { type BatchIdentity, encodeBatch, type NewRecord, sizeOf } from './record-batch.ts';
import type { Topic } from './topic.ts';
import { MAX_BATCH_BYTES } from './topic-settings.ts';

/** A reader fetches a whole batch to get any record of it. */
const BATCH_LIMIT = { count: 10_000, bytes: 1024 * 1024 };
const MAX_RECORD_BYTES = MAX_BATCH_BYTES - 1024;

const SEQUENCES = 2 ** 31;
const LAST_EPOCH = 2 ** 15 - 1;
const FORGOTTEN = ['UNKNOWN_PRODUCER_ID', 'OUT_OF_ORDER_SEQUENCE_NUMBER', 'INVALID_PRODUCER_EPOCH'];

/**
 * Writes each record once, in order. The broker takes a batch for a repeat if its producer, epoch and sequence numbers
 * match an earlier one, whatever it holds, and then answers with the earlier offset. So one identity never names two
 * different batches: one batch is in flight, a retry sends the same bytes, and giving up moves to the next epoch.
 */
export class Producer {
  private readonly turn = new Mutex();
  private next?: BatchIdentity;

  constructor(private readonly topic: Topic) {}

  async write(records: readonly NewRecord[]): Promise<number[]> {
    const large = records.find((record) => sizeOf(record) > MAX_RECORD_BYTES);
    if (large) throw new Error(`An event of ${large.valueBytes} bytes is too large for Kafka topic ${this.topic.name}`);

    return this.turn.run(async () => {
      const offsets: number[] = [];
      for (const { items } of runsOf(records, BATCH_LIMIT, sizeOf)) {
        // Another node's batch may land between two of these.
        const first = await this.writeBatch(items);
        for (let index = 0; index < items.length; index++) offsets.push(first + index);
      }
      return offsets;
    });
  }

  private async writeBatch(records: readonly NewRecord[]): Promise<number> {
    const isNew = !this.next;
    const identity = this.next ?? (await this.newIdentity());
    const batch = encodeBatch(records, identity);
    try {
      const first = await this.topic.send('append to', (broker) => broker.produce(this.topic.name, batch));
      this.next = { ...identity, sequence: (identity.sequence + records.length) % SEQUENCES };
      return first;
    } catch (error) {
      if (!isNew && isKafkaError(error, ...FORGOTTEN)) {
        this.next = undefined;
        return this.writeBatch(records);
      }
      // The new epoch also makes the broker refuse this batch if it turns up after a later one.
      this.next = identity.epoch < LAST_EPOCH ? { ...identity, epoch: identity.epoch + 1, sequence: 0 } : undefined;
      throw error;
    }
  }

  private async newIdentity(): Promise<BatchIdentity> {
    const producerId = await this.topic.send('append to', (broker) => broker.newProducerId());
    return { producerId, epoch: 0, sequence: 0 };
  }
}
