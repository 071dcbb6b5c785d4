import { expect, test } from 'vitest';
import { withAdmin } from '../services/kafka-admin.ts';
import { newSite } from '../support/configs.ts';
import { startTestHub } from '../support/test-hub.ts';
import { BayeuxClient, replayIdsOf, subscribed } from './bayeux-client.ts';
import { EVENT, EVENTS, logIn, numbered, range, SETTINGS, SHARED } from './site.ts';

async function twoNodes() {
  const site = await newSite();
  return [await startTestHub(SETTINGS, { site }), await startTestHub(SETTINGS, { site })];
}

test('a client that lands on another node is told to handshake, and resumes there with the same token', async () => {
  const [one, other] = await twoNodes();
  const token = (await logIn(one.url, 'erp')).accessToken as string;
  const first = await subscribed(one, EVENTS, -2, token);
  await other.publish(numbered(1, 3), EVENT);
  await first.take(3);
  await one.publish(numbered(4, 6), EVENT);

  const { reply } = await new BayeuxClient(other, token).poll({ clientId: first.clientId });
  expect(reply).toMatchObject({ error: '403::Unknown client', advice: { reconnect: 'handshake' } });
  const second = await subscribed(other, EVENTS, 3, token);
  expect(replayIdsOf(await second.take(3))).toEqual([4, 5, 6]);

  const poll = second.poll();
  await one.get(`/services/oauth2/revoke?token=${token}`);
  expect((await poll).reply.error).toBe('401::Authentication invalid');
});

test('both nodes give the shared channel the same IDs, and leave no consumer group in Kafka', async () => {
  const nodes = await twoNodes();
  const { accessToken } = await logIn(nodes[0].url, 'ops');
  const clients = await Promise.all(nodes.map((node) => subscribed(node, SHARED, -2, accessToken as string)));
  const heard = Promise.all(clients.map((client) => client.take(60)));
  await Promise.all(
    ['Opportunity', 'Employee__c'].map(async (object) => {
      for (const number of range(1, 30)) await nodes[number % 2].publish({ fields: { Name: `${number}` } }, object);
    }),
  );
  const [here, there] = await heard;
  expect(replayIdsOf(here)).toEqual(range(1, 60));
  expect(there).toEqual(here);

  const { brokers, topicPrefix } = nodes[0].site.backend.kafka;
  const { groups } = await withAdmin(brokers, (admin) => admin.listGroups());
  expect(groups.filter(({ groupId }) => groupId.includes(topicPrefix))).toEqual([]);
});
