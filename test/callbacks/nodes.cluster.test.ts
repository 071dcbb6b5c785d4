import { expect, test } from 'vitest';
import { SECRETS } from '../support/configs.ts';
import { startTestHub } from '../support/test-hub.ts';
import { connect, REST, shop, startCallingListener } from './shop.ts';

async function startTwoNodes() {
  const listener = await startCallingListener();
  const first = await startTestHub(shop(listener.url));
  const second = await startTestHub(shop(listener.url), { site: first.site });
  return { listener, nodes: [first, second] };
}

test('a session and a locator are good on every node', async () => {
  const { listener, nodes } = await startTwoNodes();
  await nodes[0].process(Array(2500).fill({ fields: {} }), 'Line__c');
  await nodes[0].publish({ id: 'deal', fields: { Name: 'x' } });
  const { sessionId } = await listener.nth(1);
  const [one, other] = nodes.map(({ url }) => connect(url, sessionId));
  const { nextRecordsUrl } = await one.request(`${REST}/query?q=SELECT Id FROM Line__c`);
  expect(await other.request(nextRecordsUrl)).toMatchObject({ done: true, records: { length: 500 } });
});

test('upserts that race on two nodes make one record, and find what the other node has just logged', async () => {
  const { nodes } = await startTwoNodes();
  const accounts = nodes.map(({ url }) => connect(url, SECRETS.ops).sobject('Account'));
  for (let round = 0; round < 20; round++) {
    const results = await Promise.all(accounts.map((api) => api.upsert({ Code__c: `new ${round}` }, 'Code__c')));
    expect(results.map(({ created }) => created).sort()).toEqual([false, true]);

    const Code__c = `published ${round}`;
    const [{ id }] = await nodes[round % 2].publish({ fields: { Code__c } }, 'Account');
    expect(await accounts[1 - (round % 2)].upsert({ Code__c }, 'Code__c')).toMatchObject({ id, created: false });
  }
  expect(await accounts[0].count()).toBe(40);
  expect(await nodes[0].findings()).toEqual([]);
});
