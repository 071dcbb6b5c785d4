import { afterAll, beforeAll, expect, test } from 'vitest';
import { freePorts } from '../services/free-ports.ts';
import { type KafkaCluster, startKafka } from '../services/kafka.ts';
import { orders } from '../support/configs.ts';
import { startListener } from '../support/recording-listener.ts';
import { startTestHub } from '../support/test-hub.ts';
import { alerts, deal, untilShop, upstreamTopic } from './upstream-topic.ts';

const saslPorts = await freePorts(3);
const sasl = { mechanism: 'plain', username: 'hub', password: 'a-long-secret-phrase' };
const brokers = [`127.0.0.1:${saslPorts[0]}`];
let kafka: KafkaCluster;

beforeAll(async () => {
  const module = 'org.apache.kafka.common.security.plain.PlainLoginModule';
  kafka = await startKafka({
    brokers: 3,
    properties: ({ id, listeners }) => ({
      listeners: `${listeners},SASL://127.0.0.1:${saslPorts[id - 1]}`,
      'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL:SASL_PLAINTEXT',
      'listener.name.sasl.sasl.enabled.mechanisms': 'PLAIN',
      'listener.name.sasl.plain.sasl.jaas.config': `${module} required user_hub="${sasl.password}";`,
      'default.replication.factor': 3,
    }),
  });
});
afterAll(() => kafka?.close());

test('a refused login shows in status, without the password', async () => {
  const topic = await upstreamTopic({ brokers: kafka.brokers });
  const sources = topic.sources({ brokers, sasl: { ...sasl, password: 'not-the-phrase' } });
  const hub = await startTestHub(orders((await startListener()).url, { sources }));
  await untilShop(hub, { state: 'failing', fault: expect.stringMatching(/authentication failed/i) });
  expect(JSON.stringify([await hub.get('/v1/status'), hub.logs])).not.toContain('not-the-phrase');
});

test('partitions on three brokers are read once each, also after the one that the config names has gone', async () => {
  const topic = await upstreamTopic({ brokers: kafka.brokers.toReversed(), partitions: 6 });
  const round = (Name: string) =>
    topic.send(...[0, 1, 2, 3, 4, 5].map((partition) => ({ partition, value: deal(partition, Name) })));
  const listener = await startListener();
  const hub = await startTestHub(orders(listener.url, { sources: topic.sources({ brokers, sasl }) }));
  await round('before');
  await untilShop(hub, { taken: 6 });
  await kafka.nodes[0].stop();
  await topic.reconnect();
  await round('after');
  await untilShop(hub, { state: 'reading', taken: 12, lag: 0 });
  expect(listener.values('Name')).toEqual([...Array(6).fill('before'), ...Array(6).fill('after')]);
  expect(await alerts(hub, 'source-gap')).toEqual([]);
});
