import type { KafkaSettings } from '../../config/config.ts';
import type { Event } from '../../model/event.ts';
import {
  type ChannelLog,
  type EventLog,
  type LogBounds,
  type LogEntry,
  OffsetOutOfRange,
  type ReadLimit,
} from '../event-log.ts';
import { Cluster } from './cluster.ts';
import { isKafkaError, type KafkaError } from './kafka-error.ts';
import type { BrokerSession } from './kafkajs-internals.ts';
import { entryOf } from './log-entry.ts';
import { Producer } from './producer.ts';
import { decodeBatches, newRecord, type StoredRecord } from './record-batch.ts';
import { Topic } from './topic.ts';
import { prepareTopic } from './topic-settings.ts';

const MAX_FETCH_BYTES = 8 * 1024 * 1024;

class KafkaChannelLog implements ChannelLog {
  private readonly producer: Producer;
  /** Kafka limits a fetch only in bytes. This estimate keeps a read of a few events from fetching thousands. */
  private bytesPerEvent = 512;

  constructor(private readonly topic: Topic) {
    this.producer = new Producer(topic);
  }

  async append(events: readonly Event[]): Promise<number[]> {
    return this.producer.write(events.map((event) => newRecord(event.id, JSON.stringify(event), event.time)));
  }

  async read(offset: number, limit: ReadLimit): Promise<LogEntry[]> {
    const entries: LogEntry[] = [];
    let bytes = 0;
    for (let next = offset; ; ) {
      const from = next;
      const wanted = Math.min(limit.bytes - bytes, (limit.events - entries.length) * this.bytesPerEvent);
      const { records, end } = await this.fetch(from, wanted);
      for (const record of records) {
        entries.push(entryOf(record));
        bytes += 'value' in record ? record.value.length : 0;
        next = record.offset + 1;
        this.bytesPerEvent = 100 + (1.25 * bytes) / entries.length;
        if (entries.length >= limit.events || bytes >= limit.bytes) return entries;
      }
      if (next >= end || next === from) return entries;
    }
  }

  bounds(): Promise<LogBounds> {
    const { name } = this.topic;
    return this.topic.send('read', async (broker) => {
      // The broker answers in this order, so the start is never past the end.
      const [start, end] = await Promise.all([broker.offset(name, 'start'), broker.offset(name, 'end')]);
      return { start, end };
    });
  }

  async offsetAt(time: number): Promise<number> {
    // The end is taken first, so that an event which arrives meanwhile does not count as older.
    const { start, end } = await this.bounds();
    if (start === end) return end;
    const found = await this.topic.send('read', (broker) => broker.offset(this.topic.name, time));
    if (found >= 0) return Math.max(found, start);
    // The broker searches only the first segment with such a time, and finds nothing if that one has been trimmed.
    const [last] = await this.read(end - 1, { events: 1, bytes: 1 });
    return last?.event && last.event.time >= time ? start : end;
  }

  async trim(offset: number): Promise<void> {
    const { start, end } = await this.bounds();
    const before = Math.min(offset, end);
    if (before > start) await this.topic.send('trim', (broker) => broker.deleteBefore(this.topic.name, before));
  }

  private async fetch(offset: number, bytes: number): Promise<{ records: Iterable<StoredRecord>; end: number }> {
    const { name } = this.topic;
    const maxBytes = Math.min(Math.max(Math.ceil(bytes), 1), MAX_FETCH_BYTES);
    try {
      const { batches, end } = await this.topic.send('read', (broker) => broker.fetch(name, offset, maxBytes));
      return { records: decodeBatches(batches, offset), end };
    } catch (cause) {
      if (!isKafkaError(cause, 'OFFSET_OUT_OF_RANGE')) throw cause;
      throw new OffsetOutOfRange(`Kafka topic ${name} has no offset ${offset}`, { cause });
    }
  }
}

/** A broker that expects SASL hangs up only at the first real request. Any answer to this one will do. */
async function greet(broker: BrokerSession): Promise<void> {
  await broker.metadata('postrider').catch((error: KafkaError) => {
    if (!error.type) throw error;
  });
}

/** The log on Kafka: a topic of one partition for each channel. Rejects if no broker lets it in. */
export async function openKafkaLog(settings: KafkaSettings): Promise<EventLog> {
  const cluster = new Cluster(settings);
  try {
    await cluster.retrying('connect to Kafka', () => cluster.sendToAny(greet));
  } catch (error) {
    cluster.close();
    throw error;
  }
  let opened = 0;
  return {
    async open(channel) {
      const topic = new Topic(cluster, `${settings.topicPrefix}.${channel}`, opened++);
      await prepareTopic(topic);
      return new KafkaChannelLog(topic);
    },
    close: async () => cluster.close(),
  };
}
