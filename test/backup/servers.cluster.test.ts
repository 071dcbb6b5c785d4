import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs from 'kafkajs';
import { expect, onTestFinished, test } from 'vitest';
import { withAdmin } from '../services/kafka-admin.ts';
import { OPPORTUNITY } from '../support/configs.ts';
import { eventually } from '../support/eventually.ts';
import { startTestHub } from '../support/test-hub.ts';
import { backUp, emptySite, eventsAfter, named, restore } from './sites.ts';

const SETTINGS = { objects: { Opportunity: OPPORTUNITY } };

test("another program's record in a topic keeps its place, once the hub has set it aside", async () => {
  const hub = await startTestHub(SETTINGS);
  await hub.process(named('a'));
  await hub.stop();
  const { brokers, topicPrefix } = hub.site.backend.kafka;
  const producer = new kafkajs.Kafka({ brokers, logLevel: kafkajs.logLevel.NOTHING }).producer();
  onTestFinished(() => producer.disconnect());
  await producer.connect();
  await producer.send({ topic: `${topicPrefix}.Opportunity`, messages: [{ value: 'hello' }] });
  await expect(backUp(hub.site)).rejects.toThrow('Run the hub, which sets it aside');

  await (await hub.restart()).process(named('b'));
  const site = await restore(await backUp(hub.site), await emptySite(SETTINGS));
  expect(Object.fromEntries(await eventsAfter(await startTestHub(SETTINGS, { site })))).toEqual({ a: 1, b: 3 });
});

test('a lost topic stops a backup, unless its channel has left the config', async () => {
  const both = { objects: { Opportunity: OPPORTUNITY, Gone: OPPORTUNITY } };
  const hub = await startTestHub(both);
  await hub.process(named('a'), 'Gone');
  await hub.stop();
  const { brokers, topicPrefix } = hub.site.backend.kafka;
  await withAdmin(brokers, (admin) => admin.deleteTopics({ topics: [`${topicPrefix}.Gone`] }));
  await eventually(() => expect(backUp(hub.site)).rejects.toThrow('The log of Gone does not match the store'));

  hub.site.write(SETTINGS);
  const site = await restore(await backUp(hub.site), await emptySite(SETTINGS));
  const restored = await startTestHub(both, { site });
  expect((await restored.process(named('b'), 'Gone'))[0].replayId).toBeGreaterThan(1e9);
});

test('a restore outlasts the time after which the database gives up on a silent node', async () => {
  const hub = await startTestHub(SETTINGS);
  await hub.process(named('a'));
  const slow = (opened) => {
    const open = async (name: string) => {
      const log = await opened.log.open(name);
      const append = log.append.bind(log);
      log.append = (events) => sleep(events[0].id === 'a' ? 16_000 : 0).then(() => append(events));
      return log;
    };
    return { ...opened, log: { open } };
  };
  const site = await restore(await backUp(hub.site), await emptySite(SETTINGS), { change: slow });
  expect(await eventsAfter(await startTestHub(SETTINGS, { site }))).toEqual([['a', 1]]);
});
