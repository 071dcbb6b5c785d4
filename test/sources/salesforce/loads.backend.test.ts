import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { loadConfig } from '../../../src/config/load.ts';
import { runCli } from '../../support/cli.ts';
import { newSite } from '../../support/configs.ts';
import { eventually } from '../../support/eventually.ts';
import { recordId, startScriptedOrg } from '../../support/scripted-org.ts';
import { CHANNEL, FIELDS, ORG_FIELDS, startCrm } from './crm.ts';

const withRows = (count) => (org) => {
  org.pageSize = 10;
  for (let number = 1; number <= count; number++) org.write(recordId(number), { Name: `deal ${number}` });
};

test('a load fires no rule and spares later fetches, and a second one sends only what differs', async () => {
  const crm = await startCrm({ before: withRows(25) });
  const { org, hub } = crm;
  expect(await runCli(['sources', 'load', 'crm', 'opportunity'], { hub })).toMatchObject({
    code: 0,
    stdout: 'Read 25 rows of Opportunity.\n',
  });
  const queries = org.queries.length;
  await crm.reach(org.change('UPDATE', recordId(25), { Amount: 1 }));
  expect(org.queries).toHaveLength(queries);

  org.write(recordId(7), { Name: 'missed' });
  await crm.load();
  expect(crm.listener.values('Name')).toEqual(['deal 25', 'missed']);
});

test('a load goes on from its page after a restart', async () => {
  const crm = await startCrm({ before: withRows(25) });
  const stuck = crm.org.misbehave(recordId(10), () => {});
  await crm.hub.post('/v1/sources/crm/loads/Opportunity');
  await eventually(() => expect(stuck.times).toBe(0));
  await crm.hub.restart();
  await crm.loaded();
  expect(await crm.status()).toMatchObject({ taken: 25, state: 'reading' });
});

test('a record that a load brought ahead of its create still fires a rule on create', async () => {
  const crm = await startCrm({ rule: { on: 'create' }, before: withRows(1) });
  const commitTimestamp = Date.now();
  await crm.load();
  await crm.reach(crm.org.announce('CREATE', recordId(1), { Name: 'deal 1' }, { commitTimestamp }));
  expect(crm.listener.values('Name')).toEqual(['deal 1']);
});

test('a load of an object that the source does not feed is refused', async () => {
  const { hub } = await startCrm();
  expect((await hub.request('POST', '/v1/sources/crm/loads/Oportunity', {})).json).toMatchObject({
    code: 'not-found',
    detail: expect.stringContaining('Did you mean Opportunity?'),
  });
});

test('describe prints a config that loads, and that check --sample finds complete', async () => {
  const org = await startScriptedOrg({
    Opportunity: { ...ORG_FIELDS, AccountId: 'reference', CloseDate: 'date', Site__c: 'location' },
    Order__e: { Lines__c: 'int' },
  });
  org.write(recordId(1), { Name: 'Acme' });
  const site = await newSite();
  const describe = (...args) => runCli(['sources', 'describe', 'crm', ...args, '-c', site.file]);
  site.write({ sources: { crm: org.source } });
  const written = parse((await describe('Opportunity', 'Order__e')).stdout);
  expect(written).toEqual({
    objects: { Opportunity: { fields: { ...FIELDS, AccountId: 'id', CloseDate: 'date', CreatedDate: 'datetime' } } },
    events: { Order__e: { fields: { CreatedDate: 'datetime', Lines__c: 'integer' } } },
  });
  expect((await describe('Opportunity', '--fields', 'amount')).stdout).toMatch(/fields:\n +Amount: number\n$/);
  expect(await describe('Opportunity', '--fields', 'Amont')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Amount?'),
  });
  expect(await describe('Nothing')).toMatchObject({ code: 1, stderr: expect.stringContaining('has no Nothing') });

  const sample = (settings) => {
    site.write({ ...settings, sources: { crm: { ...org.source, channels: ['Opportunity'] } } });
    return runCli(['check', '--sample', '-c', site.file]);
  };
  expect(await sample(written)).toMatchObject({ code: 0, stdout: expect.stringMatching(/Amount +mapped/) });
  const { code, stdout } = await sample({ objects: { Opportunity: { fields: { Name: 'number', Stage: 'text' } } } });
  expect(code).toBe(1);
  for (const line of [/Stage +missing/, /ignored +Amount/, /Name must be a number/]) expect(stdout).toMatch(line);
});

test.each([
  [{ channels: ['/data/OportunityChangeEvent'] }, /channels\[0\].*Did you mean Opportunity\?/],
  [{ channels: ['/topic/Deals'] }, /Must be a channel such as/],
  [{ channels: ['/event/Opportunity'] }, /Declare Opportunity under events/],
  [{ channels: [CHANNEL, 'Opportunity'] }, /named twice/],
  [{ objects: { Opportunity: { without: ['Name'] } } }, /None of channels carries Opportunity/],
])('the settings %j are refused', async (settings, message) => {
  const crm = { type: 'salesforce', loginUrl: 'http://127.0.0.1', clientId: 'app', clientSecret: 's', ...settings };
  const file = (await newSite()).write({ objects: { Opportunity: { fields: FIELDS } }, sources: { crm } });
  expect(() => loadConfig(file)).toThrow(message);
});
