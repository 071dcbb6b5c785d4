import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import kafkajs from 'kafkajs';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import type { KafkaSettings } from '../../../src/config/config.ts';
import type { ChannelLog } from '../../../src/log/event-log.ts';
import { Cluster } from '../../../src/log/kafka/cluster.ts';
import { openKafkaLog } from '../../../src/log/kafka/kafka-log.ts';
import { encodeBatch, newRecord } from '../../../src/log/kafka/record-batch.ts';
import { freePorts } from '../../services/free-ports.ts';
import { type KafkaCluster, startKafka } from '../../services/kafka.ts';
import { KafkaProxy, PRODUCE } from '../../support/kafka-proxy.ts';
import { logEvent, logEvents, NO_LIMIT, storedIds } from '../../support/log-events.ts';
import { describeTopic, openChannel, topicOf } from './open-channel.ts';

const FETCH = 1;
const API_VERSIONS = 18;
const INIT_PRODUCER_ID = 22;

let cluster: KafkaCluster;
let proxy: KafkaProxy;
let settings: KafkaSettings;
let orders: ChannelLog;

beforeAll(async () => {
  const transactions = { 'transaction.state.log.replication.factor': 1, 'transaction.state.log.min.isr': 1 };
  cluster = await startKafka({ properties: { ...transactions, 'transaction.state.log.num.partitions': 1 } });
});
afterAll(() => cluster?.close());

beforeEach(async () => {
  proxy = await KafkaProxy.before(cluster.brokers[0]);
  settings = { brokers: [proxy.address], topicPrefix: randomUUID() };
  orders = await openChannel(settings);
});
afterEach(() => proxy.close());

async function kafkajsProducer(options) {
  const kafka = new kafkajs.Kafka({
    brokers: settings.brokers,
    connectionTimeout: 10_000,
    logLevel: kafkajs.logLevel.NOTHING,
  });
  const producer = kafka.producer(options);
  onTestFinished(() => producer.disconnect());
  await producer.connect();
  return producer;
}

const everyProduce = (fate) => (apiKey) => (apiKey === PRODUCE ? fate : 'pass');

test('on one broker a topic syncs every append and keeps every event', async () => {
  expect(await describeTopic(settings)).toMatchObject({
    partitions: [{ replicas: [1] }],
    settings: { 'flush.messages': '1', 'min.insync.replicas': '1', 'retention.ms': '-1', 'cleanup.policy': 'delete' },
  });
});

describe('a lost acknowledgement', () => {
  test.each(['cut-at-reply', 'swallow-reply'])('(%s) stores the events once, at the offsets given', async (fate) => {
    await orders.append([logEvent('first')]);
    proxy.nextProduces(fate);
    expect(await orders.append(logEvents('a', 2))).toEqual([1, 2]);
    expect(await storedIds(orders)).toEqual(['first', 'a0', 'a1']);
  });

  test('does not lose an append of equal size that runs beside it', async () => {
    proxy.nextProduces('cut-at-reply');
    const offsets = await Promise.all([orders.append(logEvents('a', 2)), orders.append(logEvents('b', 2))]);
    expect(offsets.flat()).toEqual([0, 1, 2, 3]);
    expect(await storedIds(orders)).toEqual(['a0', 'a1', 'b0', 'b1']);
  });

  test('does not lose the next append after the log has given up', async () => {
    proxy.fate = everyProduce('cut-at-reply');
    await expect(orders.append(logEvents('a', 2))).rejects.toThrow('Cannot append to Kafka topic');
    proxy.nextProduces();
    expect(await orders.append(logEvents('b', 2))).toEqual([2, 3]);
    expect(await storedIds(orders)).toEqual(['a0', 'a1', 'b0', 'b1']);
  });

  test("makes kafkajs's own producer lose that next send, which is why the log does not use it", async () => {
    const producer = await kafkajsProducer({ idempotent: true, retry: { retries: 1 } });
    const send = (id) =>
      producer.send({ topic: topicOf(settings), messages: [{ value: JSON.stringify(logEvent(id)) }] });
    proxy.fate = everyProduce('cut-at-reply');
    await expect(send('a')).rejects.toThrow();
    proxy.nextProduces();
    await send('b');
    expect(await storedIds(orders)).toEqual(['a']);
  });

  test('in the middle of a large append doubles none of its batches', async () => {
    const events = logEvents('a', 4, { fields: { Text: 'x'.repeat(700_000) } });
    proxy.nextProduces('pass', 'cut-at-reply', 'cut-at-reply', 'pass', 'cut-at-reply');
    expect(await orders.append(events)).toEqual([0, 1, 2, 3]);
    expect(await storedIds(orders)).toEqual(['a0', 'a1', 'a2', 'a3']);
  });

  test("gives the first try's offsets although another node has appended since", async () => {
    const other = await openChannel(settings);
    proxy.nextProduces('swallow-reply');
    const append = orders.append([logEvent('mine')]);
    await expect.poll(() => storedIds(other), { timeout: 10_000 }).toEqual(['mine']);
    await other.append([logEvent('theirs')]);
    expect(await append).toEqual([0]);
    expect(await storedIds(orders)).toEqual(['mine', 'theirs']);
  });
});

test('a request that was given up on cannot land after a later append', async () => {
  proxy.fate = everyProduce('withhold');
  await expect(orders.append([logEvent('old')])).rejects.toThrow('no answer in 4s');
  proxy.nextProduces();
  await orders.append([logEvent('new')]);
  await proxy.deliver(proxy.withheld[0]);
  expect(await storedIds(orders)).toEqual(['new']);
});

test("appends go on when the broker no longer accepts the log's producer ID", async () => {
  const producerIds = [];
  proxy.onReply = (apiKey, frame) => apiKey === INIT_PRODUCER_ID && producerIds.push(frame.readBigInt64BE(14));
  await orders.append([logEvent('a')]);

  const other = new Cluster(settings);
  onTestFinished(() => other.close());
  const record = newRecord('key', JSON.stringify(logEvent('fence')), 0);
  const batch = encodeBatch([record], { producerId: producerIds.at(-1), epoch: 9, sequence: 0 });
  await other.sendToAny((broker) => broker.produce(topicOf(settings), batch));

  expect(await orders.append([logEvent('b')])).toEqual([2]);
  expect(await storedIds(orders)).toEqual(['a', 'fence', 'b']);
});

test('a success that names no partition is a failure', async () => {
  proxy.onReply = (apiKey, frame) => apiKey === PRODUCE && frame.writeInt32BE(0, 8);
  await expect(orders.append([logEvent('a')])).rejects.toThrow('answered without an offset');
});

test('bytes that changed on their way back fail the read', async () => {
  await orders.append([logEvent('right')]);
  proxy.onReply = (apiKey, frame) => apiKey === FETCH && frame.write('wrong', frame.lastIndexOf('right'));
  await expect(orders.read(0, NO_LIMIT)).rejects.toThrow('checksum is wrong');
});

test("another program's aborted transaction and its marker are reported, and reading goes on", async () => {
  const transaction = await (await kafkajsProducer({ transactionalId: 'other', retry: { retries: 20 } })).transaction();
  await transaction.send({ topic: topicOf(settings), messages: [{ value: JSON.stringify(logEvent('aborted')) }] });
  await transaction.abort();
  await expect.poll(() => orders.bounds(), { timeout: 20_000 }).toEqual({ start: 0, end: 2 });
  await orders.append([logEvent('after')]);
  const unreadable = expect.stringContaining('part of a transaction');
  expect(await orders.read(0, NO_LIMIT)).toMatchObject([
    { unreadable },
    { unreadable },
    { event: { eventId: 'after' } },
  ]);
});

describe('an outage', () => {
  test('that leaves connections half open fails every call, and ends with no restart', async () => {
    await orders.append([logEvent('a')]);
    proxy.fate = () => 'withhold';
    const calls = [orders.append([logEvent('b')]), orders.read(0, NO_LIMIT), orders.bounds(), openChannel(settings)];
    await Promise.all(calls.map((call) => expect(call).rejects.toThrow(`${proxy.address}: no answer in 4s`)));
    proxy.nextProduces();
    expect(await orders.append([logEvent('c')])).toEqual([1]);
  });

  test('from kill -9 fails appends, loses none that was acknowledged, and ends with no restart', async () => {
    const direct = await openChannel({ ...settings, brokers: cluster.brokers });
    await direct.append([logEvent('a')]);
    await cluster.nodes[0].kill();
    await expect(direct.append([logEvent('b')])).rejects.toThrow('ECONNREFUSED');
    await cluster.nodes[0].start();
    await expect.poll(() => direct.bounds(), { timeout: 60_000 }).toEqual({ start: 0, end: 1 });
    expect(await direct.append([logEvent('c')])).toEqual([1]);
    expect(await storedIds(direct)).toEqual(['a', 'c']);
  });

  test('does not hold up closing', async () => {
    const log = await openKafkaLog(settings);
    const channel = await log.open('Order');
    proxy.fate = everyProduce('withhold');
    const refused = expect(channel.append([logEvent('a')])).rejects.toThrow('the log is closed');
    await expect.poll(() => proxy.withheld, { timeout: 10_000 }).toHaveLength(1);
    await log.close();
    await refused;
  });
});

describe('connecting', () => {
  test('passes over a named broker that is down, but makes no topic with too few replicas for it', async () => {
    const [port] = await freePorts(1);
    const brokers = [`127.0.0.1:${port}`, proxy.address];
    expect(await (await openChannel({ ...settings, brokers })).append([logEvent('a')])).toEqual([0]);
    await expect(openChannel({ brokers, topicPrefix: randomUUID() })).rejects.toThrow('names 2 brokers, but fewer');
  });

  test('to a broker that has dropped a request version says so', async () => {
    proxy.onReply = (apiKey, frame) => {
      if (apiKey !== API_VERSIONS) return;
      for (let at = 14; at + 6 <= frame.length; at += 6)
        if (frame.readInt16BE(at) === FETCH) frame.writeInt16BE(12, at + 2);
    };
    await expect(openChannel(settings)).rejects.toThrow('no version of the Fetch request');
  });

  test('to something that is no broker says so', async () => {
    const server = createServer((socket) => socket.on('error', () => {}).write(Buffer.alloc(8, 0xff)));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const brokers = [`127.0.0.1:${server.address().port}`];
    await expect(openChannel({ ...settings, brokers })).rejects.toThrow("not in Kafka's protocol");
  });
});
