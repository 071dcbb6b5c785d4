import { expect, onTestFinished, test } from 'vitest';
import { kafkaSettings } from '../support/backend.ts';
import { orders } from '../support/configs.ts';
import { eventually } from '../support/eventually.ts';
import { KafkaProxy } from '../support/kafka-proxy.ts';
import { startTestHub } from '../support/test-hub.ts';

test('a hub whose Kafka falls silent is alive and not ready, until Kafka answers again', async () => {
  const kafka = kafkaSettings();
  const proxy = await KafkaProxy.before(kafka.brokers[0]);
  onTestFinished(() => proxy.close());
  const hub = await startTestHub(orders('http://127.0.0.1:9/', { kafka: { ...kafka, brokers: [proxy.address] } }));
  const probes = (expected: number[]) =>
    eventually(async () => {
      const answers = await Promise.all(['/healthz', '/readyz'].map((path) => hub.request('GET', path)));
      expect(answers.map(({ status }) => status)).toEqual(expected);
    }, 90_000);
  await probes([200, 200]);
  proxy.fate = () => 'withhold';
  await probes([200, 503]);
  proxy.fate = () => 'pass';
  await probes([200, 200]);
});
