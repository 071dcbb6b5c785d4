import kafkajs from 'kafkajs';
import { expect, onTestFinished } from 'vitest';
import { withAdmin } from '../services/kafka-admin.ts';
import { kafkaSettings } from '../support/backend.ts';
import { eventually } from '../support/eventually.ts';
import type { HubClient } from '../support/hub-client.ts';

export interface Sent {
  key?: unknown;
  value: unknown;
  partition?: number;
  headers?: Record<string, string>;
}

function encoded(content: unknown) {
  if (content === null || content === undefined) return null;
  return typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content);
}

/** A topic of the user's, with a producer that is not the hub's. */
export async function upstreamTopic({
  partitions = 1,
  brokers = kafkaSettings().brokers,
  settings = {} as Record<string, string>,
} = {}) {
  const name = `${kafkaSettings().topicPrefix}.upstream`;
  const kafka = new kafkajs.Kafka({ brokers, connectionTimeout: 10_000, logLevel: kafkajs.logLevel.NOTHING });
  let producer: kafkajs.Producer;
  const until = async (count: number) => {
    await withAdmin(brokers, (admin) =>
      eventually(async () => expect(await admin.fetchTopicOffsets(name)).toHaveLength(count)),
    );
    const createPartitioner = kafkajs.Partitioners.DefaultPartitioner;
    const fresh = kafka.producer({ createPartitioner, allowAutoTopicCreation: false });
    onTestFinished(() => fresh.disconnect());
    await fresh.connect();
    producer = fresh;
  };
  const topic = {
    name,
    async create() {
      const configEntries = Object.entries(settings).map(([name, value]) => ({ name, value }));
      const topics = [{ topic: name, numPartitions: partitions, configEntries }];
      await withAdmin(brokers, (admin) =>
        eventually(async () => expect(await admin.createTopics({ topics, waitForLeaders: false })).toBe(true)),
      );
      await until(partitions);
    },
    reconnect: () => until(partitions),
    delete: () => withAdmin(brokers, (admin) => admin.deleteTopics({ topics: [name] })),
    async grow(count: number) {
      await withAdmin(brokers, (admin) => admin.createPartitions({ topicPartitions: [{ topic: name, count }] }));
      await until(count);
    },
    trim: (offset: number) =>
      withAdmin(brokers, async (admin) => {
        // The client looks for the leader only in metadata that it has already.
        await admin.fetchTopicOffsets(name);
        await admin.deleteTopicRecords({ topic: name, partitions: [{ partition: 0, offset: String(offset) }] });
      }),
    async send(...sent: Sent[]) {
      const messages = sent.map(({ key, value, ...rest }) => ({ ...rest, key: encoded(key), value: encoded(value) }));
      await producer.send({ topic: name, messages });
    },
    /** Sends values with no key. */
    put: (...values: unknown[]) => topic.send(...values.map((value) => ({ value }))),
    /** The config of a source named shop. */
    sources: (more: object = {}) => ({ shop: { type: 'kafka', brokers, topic: name, object: 'Opportunity', ...more } }),
  };
  await topic.create();
  return topic;
}

/** A native event that names every field of the tests' Opportunity. */
export function deal(id: string | number, Name: string, more: object = {}) {
  return { id, fields: { Name, StageName: null, Amount: null, OrderNumber__c: null, ...more } };
}

export async function shopStatus(hub: HubClient) {
  return (await hub.get('/v1/sources')).sources[0];
}

/** Waits until the source's status has these values, and the hub has dealt with what it took. */
export async function untilShop(hub: HubClient, expected: object) {
  await eventually(async () => expect(await shopStatus(hub)).toMatchObject(expected));
  await hub.idle();
}

export async function alerts(hub: HubClient, kind: string) {
  await hub.idle();
  const { events } = await hub.get('/v1/events/Postrider_Alert__e');
  return events.map(({ fields }) => fields).filter((fields) => fields.Kind__c === kind);
}
