import { randomUUID } from 'node:crypto';
import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import { type KafkaCluster, startKafka } from '../../services/kafka.ts';
import { withAdmin } from '../../services/kafka-admin.ts';
import { logEvents, storedIds } from '../../support/log-events.ts';
import { describeTopic, openChannel } from './open-channel.ts';

const PATIENTLY = { timeout: 90_000, interval: 200 };

let cluster: KafkaCluster;

beforeAll(async () => {
  cluster = await startKafka({ brokers: 3 });
});
afterAll(() => cluster?.close());
afterEach(async () => {
  await Promise.all(cluster.nodes.map((node) => node.start()));
  await expect.poll(() => liveBrokers(cluster.brokers), PATIENTLY).toBe(3);
});

const liveBrokers = async (brokers) => (await withAdmin(brokers, (admin) => admin.describeCluster())).brokers.length;

test('a topic that is made while a broker is down still gets three replicas, two of them required', async () => {
  const settings = { brokers: cluster.brokers.slice(0, 1), topicPrefix: randomUUID() };
  await cluster.nodes[2].stop();
  await expect.poll(() => liveBrokers(settings.brokers), PATIENTLY).toBe(2);
  const orders = await vi.waitFor(() => openChannel(settings), PATIENTLY);
  expect(await orders.append(logEvents('a', 1))).toEqual([0]);
  const topic = await describeTopic(settings);
  expect(topic.partitions[0].replicas).toHaveLength(3);
  expect(topic.settings['min.insync.replicas']).toBe('2');
  expect(topic.settings['flush.messages']).not.toBe('1');
});

test.each(['stop', 'kill'])(
  'acknowledged events are stored once and in place through a %s of the leader',
  async (end) => {
    const settings = { brokers: cluster.brokers, topicPrefix: randomUUID() };
    await vi.waitFor(() => openChannel(settings), PATIENTLY);
    await expect.poll(async () => (await describeTopic(settings)).partitions[0].isr, PATIENTLY).toHaveLength(3);
    const leader = (await describeTopic(settings)).partitions[0].leader - 1;
    // It is told only of the broker that will go.
    const orders = await openChannel({ ...settings, brokers: [cluster.brokers[leader]] });

    const told = new Map();
    let appending = true;
    const appends = (async () => {
      for (let round = 0; appending; round++) {
        const events = logEvents(`${round}-`, 5);
        const offsets = await orders.append(events).catch(() => []);
        for (const [index, offset] of offsets.entries()) told.set(events[index].eventId, offset);
      }
    })();
    try {
      await expect.poll(() => told.size, PATIENTLY).toBeGreaterThan(100);
      await cluster.nodes[leader][end]();
      const before = told.size;
      await expect.poll(() => told.size, PATIENTLY).toBeGreaterThan(before + 100);
    } finally {
      appending = false;
      await appends;
    }

    const stored = await storedIds(orders);
    expect(new Set(stored).size).toBe(stored.length);
    expect([...told.values()].map((offset) => stored[offset])).toEqual([...told.keys()]);
  },
);
