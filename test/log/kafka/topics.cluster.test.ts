import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs, { type Kafka } from 'kafkajs';
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import type { KafkaSettings } from '../../../src/config/config.ts';
import { MAX_EVENT_BYTES } from '../../../src/model/event.ts';
import { withAdmin } from '../../services/kafka-admin.ts';
import { kafkaSettings } from '../../support/backend.ts';
import { logEvent, logEvents, NO_LIMIT, readAll, storedIds } from '../../support/log-events.ts';
import { describeTopic, openChannel, topicOf } from './open-channel.ts';

let settings: KafkaSettings;
let topic: string;
let kafka: Kafka;

beforeEach(() => {
  settings = kafkaSettings();
  topic = topicOf(settings);
  kafka = new kafkajs.Kafka({
    brokers: settings.brokers,
    connectionTimeout: 10_000,
    logLevel: kafkajs.logLevel.NOTHING,
  });
});

const admin = (use) => withAdmin(settings.brokers, use);
const entriesOf = (values) => Object.entries(values).map(([name, value]) => ({ name, value }));

function createTopic(values, numPartitions = 1) {
  const topics = [{ topic, numPartitions, replicationFactor: 1, configEntries: entriesOf(values) }];
  return admin((client) => client.createTopics({ topics, waitForLeaders: false }));
}

async function deleteTopic() {
  await admin((client) => client.deleteTopics({ topics: [topic] }));
  await expect.poll(() => admin((client) => client.listTopics()), { timeout: 20_000 }).not.toContain(topic);
}

async function connected(client) {
  onTestFinished(() => client.disconnect());
  await client.connect();
  return client;
}

test('any Kafka client reads an event as JSON, keyed by its record, with its time', async () => {
  const event = logEvent('a');
  await (await openChannel(settings)).append([event]);
  const consumer = await connected(kafka.consumer({ groupId: topic, maxWaitTimeInMs: 100 }));
  await consumer.subscribe({ topic, fromBeginning: true });
  const { message } = await new Promise((eachMessage) => consumer.run({ eachMessage }));
  expect([String(message.key), JSON.parse(message.value), Number(message.timestamp)]).toEqual([
    event.id,
    event,
    event.time,
  ]);
});

test('nodes that create and append to a topic at once are each told the offsets of their own events', async () => {
  const nodes = await Promise.all([0, 1, 2].map(() => openChannel(settings)));
  const told = [];
  await Promise.all(
    nodes.map(async (node, number) => {
      for (let round = 0; round < 4; round++) {
        // Each append takes several batches.
        const events = logEvents(`${number}-${round}-`, 30, { fields: { Text: 'x'.repeat(100_000) } });
        const offsets = await node.append(events);
        expect(offsets).toEqual(offsets.toSorted((a, b) => a - b));
        for (const [index, offset] of offsets.entries()) told[offset] = events[index].eventId;
      }
    }),
  );
  expect(told).toHaveLength(360);
  expect(await storedIds(nodes[0])).toEqual(told);
});

test('an event that no batch can hold is refused before any of its append is stored', async () => {
  const orders = await openChannel(settings);
  const huge = logEvent('huge', { fields: { Text: 'x'.repeat(4 * MAX_EVENT_BYTES) } });
  await expect(orders.append([logEvent('small'), huge])).rejects.toThrow('too large for Kafka topic');
  await orders.append([logEvent('wide', { fields: { Text: '€'.repeat(MAX_EVENT_BYTES) } })]);
  expect(await storedIds(orders)).toEqual(['wide']);
});

test('an idle log sets no timer', async () => {
  const orders = await openChannel(settings);
  await orders.append(logEvents('a', 1));
  await readAll(orders);
  const timers = vi.spyOn(globalThis, 'setTimeout');
  onTestFinished(() => timers.mockRestore());
  await sleep(200);
  expect(timers).not.toHaveBeenCalled();
});

describe('a topic that exists', () => {
  const SAFE = { 'retention.ms': '-1', 'flush.messages': '1', 'max.message.bytes': '8000000' };

  test('is used if its settings are safe', async () => {
    await createTopic(SAFE);
    expect(await (await openChannel(settings)).append(logEvents('a', 1))).toEqual([0]);
  });

  test.each([
    ['retention.ms', '604800000'],
    ['retention.bytes', '1000000'],
    ['cleanup.policy', 'compact'],
    ['unclean.leader.election.enable', 'true'],
    ['compression.type', 'lz4'],
    ['max.message.bytes', '1048588'],
    ['flush.messages', '1000'],
    ['min.insync.replicas', '2'],
  ])('is refused and left alone with %s=%s', async (name, value) => {
    await createTopic({ ...SAFE, [name]: value });
    await expect(openChannel(settings)).rejects.toThrow(`with ${name}=${value}.`);
    expect((await describeTopic(settings)).settings[name]).toBe(value);
  });

  test('is refused with several partitions', async () => {
    await createTopic(SAFE, 3);
    await expect(openChannel(settings)).rejects.toThrow('has 3 partitions');
  });

  test("with the broker's defaults is accepted after the change that the error gives", async () => {
    await createTopic({});
    const { message } = await openChannel(settings).catch((error) => error);
    const changes = message.split('--add-config ')[1].split(',');
    const configEntries = entriesOf(Object.fromEntries(changes.map((change) => change.split('='))));
    await admin((client) => client.alterConfigs({ resources: [{ type: 2, name: topic, configEntries }] }));
    const orders = await vi.waitFor(() => openChannel(settings), 20_000);
    expect(await orders.append(logEvents('a', 1))).toEqual([0]);
  });
});

describe('a topic that is deleted', () => {
  test('fails every call and is not made again by them', async () => {
    const orders = await openChannel(settings);
    await orders.append(logEvents('a', 3));
    await deleteTopic();
    const calls = [orders.append(logEvents('b', 1)), orders.read(0, NO_LIMIT), orders.bounds(), orders.trim(1)];
    await Promise.all(calls.map((call) => expect(call).rejects.toThrow('the topic does not exist')));
    expect(await admin((client) => client.listTopics())).not.toContain(topic);
  });

  test('and made again shows in the bounds and in the offsets of appends', async () => {
    const orders = await openChannel(settings);
    await orders.append(logEvents('a', 3));
    await deleteTopic();
    await openChannel(settings);
    expect(await orders.bounds()).toEqual({ start: 0, end: 0 });
    expect(await orders.append(logEvents('b', 3))).toEqual([0, 1, 2]);
    expect(await storedIds(orders)).toEqual(['b0', 'b1', 'b2']);
  });
});

test('what another program wrote is reported at its offset, and reading goes on', async () => {
  const orders = await openChannel(settings);
  const producer = await connected(kafka.producer());
  const values = [
    'not\0JSON',
    null,
    '',
    'null',
    '{"v":1}',
    JSON.stringify({ ...logEvent('nested'), fields: { Name: { first: 'a' } } }),
    ...['a\0', '\ud800', 'a'.repeat(5000)].map((id) => JSON.stringify({ ...logEvent('unfit'), id })),
    JSON.stringify({ ...logEvent('newer'), v: 2 }),
  ];
  await orders.append([logEvent('before')]);
  await producer.send({ topic, messages: values.map((value) => ({ value, headers: { from: 'elsewhere' } })) });
  await producer.send({
    topic,
    messages: [{ value: 'a' }, { value: 'b' }],
    compression: kafkajs.CompressionTypes.GZIP,
  });
  await orders.append([logEvent('after')]);

  const foreign = expect.stringContaining("is not one of the hub's events");
  const compressed = expect.stringContaining('is compressed');
  const entries = await readAll(orders, { ...NO_LIMIT, events: 3 });
  expect(entries.map((entry) => entry.offset)).toEqual([...Array(14).keys()]);
  expect(entries.map((entry) => entry.unreadable ?? entry.event.eventId)).toEqual([
    'before',
    `The record is not one of the hub's events. It starts with "not\\u0000JSON".`,
    expect.stringContaining('is null'),
    ...Array(7).fill(foreign),
    expect.stringContaining('in format 2, from a newer release'),
    ...[compressed, compressed],
    'after',
  ]);
});
