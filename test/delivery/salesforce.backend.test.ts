import { expect, test } from 'vitest';
import { OPPORTUNITY, orders, SECRETS } from '../support/configs.ts';
import { startTestHub } from '../support/test-hub.ts';

test('a second hub, standing in for an org, gets every record but the one that it refuses', async () => {
  const fields = { ...OPPORTUNITY.fields, StageName: { type: 'text', required: true } };
  const org = await startTestHub({ objects: { Opportunity: { ...OPPORTUNITY, fields } } });
  const login = { type: 'salesforce', url: undefined, loginUrl: org.url, clientId: 'ops', clientSecret: SECRETS.ops };
  const erp = { ...login, key: 'OrderNumber__c', fields: ['Name', 'StageName', 'Amount'], retry: { first: '20ms' } };
  const hub = await startTestHub(orders(org.url, { erp }));

  const Amount = '1234567890123456.78';
  const deal = (Name, StageName) => ({ fields: { Name, StageName, Amount, OrderNumber__c: `n/${Name}` } });
  await hub.process([deal('a', 'Won'), deal('b', null), deal('c', 'Won')]);
  await hub.until({ delivered: 2, pending: 1, state: 'up' });

  expect((await hub.messages('state=pending'))[0].reason).toContain('StageName');
  const { text, json } = await org.request('GET', '/v1/events/Opportunity?after=0');
  expect(json.events.map((event) => event.fields.Name).sort()).toEqual(['a', 'c']);
  expect(text).toContain(`"Amount":${Amount}`);
});
