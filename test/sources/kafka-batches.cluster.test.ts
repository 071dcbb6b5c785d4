import { afterAll, beforeAll, expect, test } from 'vitest';
import { AT, batchesOf, COMPRESSED } from '../../src/log/kafka/record-batch.ts';
import { SourceTopic } from '../../src/sources/kafka/source-topic.ts';
import { produceWithJava } from '../services/java-producer.ts';
import { type KafkaCluster, startKafka } from '../services/kafka.ts';
import { orders, scratchFolder } from '../support/configs.ts';
import { eventually } from '../support/eventually.ts';
import { startListener } from '../support/recording-listener.ts';
import { startTestHub } from '../support/test-hub.ts';
import { change } from './debezium-messages.ts';
import { alerts, deal, untilShop, upstreamTopic } from './upstream-topic.ts';

let kafka: KafkaCluster;

beforeAll(async () => {
  kafka = await startKafka({
    properties: {
      'transaction.state.log.replication.factor': 1,
      'transaction.state.log.min.isr': 1,
      'transaction.state.log.num.partitions': 1,
      'log.cleaner.backoff.ms': 200,
      'log.cleaner.dedupe.buffer.size': 4 * 1024 * 1024,
    },
  });
});
afterAll(() => kafka?.close());

const dealJson = (id: string, name: string) => JSON.stringify(deal(id, name));

/** The headers of the batches that the broker has. */
async function storedBatches(topic: string) {
  const reader = new SourceTopic({ kafka: { brokers: kafka.brokers }, topic });
  const limits = { maxWaitTime: 0, maxBytes: 2 ** 24, partitionBytes: 2 ** 24 };
  const [{ batches }] = await reader.fetch(kafka.brokers[0], [[0, 0]], limits).finally(() => reader.close());
  return [...batchesOf(batches)].map(({ batch, base }) => ({
    base,
    codec: batch.readInt16BE(AT.attributes) & COMPRESSED,
    count: batch.readInt32BE(AT.count),
  }));
}

test("batches that Java's producer compressed are read, with each codec", async () => {
  const topic = await upstreamTopic({ brokers: kafka.brokers });
  const codecs = ['none', 'gzip', 'snappy', 'lz4', 'zstd'];
  // Each batch is several of its codec's blocks.
  const names = (codec: string) => Array.from({ length: 2000 }, (_, index) => `${codec} ${index} ${'é'.repeat(80)}`);
  const script = codecs.flatMap((codec) => [
    [codec, 'open', 'compression.type', codec, 'batch.size', '900000', 'linger.ms', '5000'],
    ...names(codec).map((name, index) => [codec, 'send', topic.name, 'key', dealJson(`${codec}${index}`, name)]),
    [codec, 'flush'],
  ]);
  await produceWithJava(kafka.brokers, script, scratchFolder());
  expect(new Set((await storedBatches(topic.name)).map(({ codec }) => codec))).toEqual(new Set([0, 1, 2, 3, 4]));

  const listener = await startListener();
  await untilShop(await startTestHub(orders(listener.url, { sources: topic.sources() })), { taken: 10_000, lag: 0 });
  expect(listener.values('Name').sort()).toEqual(codecs.flatMap(names).sort());
});

test('only committed transactions are read', async () => {
  const topic = await upstreamTopic({ brokers: kafka.brokers });
  const send = (producer: string, name: string) => [
    [producer, 'send', topic.name, 'key', dealJson('a', name)],
    [producer, 'flush'],
  ];
  const script = [
    ['x', 'open', 'transactional.id', 'x', 'compression.type', 'lz4'],
    ['y', 'open', 'transactional.id', 'y'],
    ['plain', 'open'],
    ['x', 'begin'],
    ['y', 'begin'],
    ...[...send('x', 'aborted'), ...send('y', 'one'), ...send('plain', 'two'), ...send('x', 'aborted')],
    ['x', 'abort'],
    ['y', 'commit'],
    ...[['x', 'begin'], ...send('x', 'three'), ['x', 'commit']],
    ...[['y', 'begin'], ...send('y', 'aborted'), ['y', 'abort']],
  ];
  const listener = await startListener();
  const config = orders(listener.url, { sources: topic.sources() });
  const live = await startTestHub(config);
  await produceWithJava(kafka.brokers, script, scratchFolder());
  const done = { taken: 3, unread: 0, positions: [{ at: 10, lag: 0 }] };
  await untilShop(live, done);
  await untilShop(await startTestHub(config), done);
  expect(listener.values('Name')).toEqual(['one', 'two', 'three', 'one', 'two', 'three']);
});

test('a compacted topic is read across its gaps, and a tombstone stands in for a delete that is gone', async () => {
  const settings = { 'cleanup.policy': 'compact', 'segment.ms': '100', 'min.cleanable.dirty.ratio': '0' };
  const topic = await upstreamTopic({ brokers: kafka.brokers, settings });
  const sent = (op: string, lsn: number, id: number) => ({
    key: { id },
    value: change(op, lsn, { id, Name: `${op}${lsn}` }),
  });
  const listener = await startListener();
  const sources = topic.sources({ format: 'debezium', without: ['StageName', 'Amount', 'OrderNumber__c'] });
  const hub = await startTestHub(orders(listener.url, { sources }));
  await topic.send(sent('c', 1, 1));
  await untilShop(hub, { taken: 1 });
  await hub.stop();

  await topic.send(sent('d', 2, 1), { key: { id: 1 }, value: null }, sent('c', 3, 2));
  await topic.send(sent('u', 4, 2));
  await eventually(async () => {
    await topic.send(sent('c', 5, 3));
    const early = (await storedBatches(topic.name)).filter(({ base }) => base < 5);
    expect(early.reduce((sum, { count }) => sum + count, 0)).toBe(2);
  });
  await topic.send(sent('c', 6, 4));
  await hub.restart();
  await eventually(() => expect(listener.values('Name').sort()).toEqual(['c1', 'c5', 'c6', 'u4']));
  const { events } = await hub.get('/v1/events/Opportunity');
  expect(events[1]).toMatchObject({ id: '1', change: 'delete' });
  expect(await alerts(hub, 'source-gap')).toEqual([]);
});
