import jsforce from 'jsforce';
import { expect, test } from 'vitest';
import { SECRETS } from '../support/configs.ts';
import { eventually } from '../support/eventually.ts';
import { scriptedServer } from '../support/http-server.ts';
import { ManualClock } from '../support/manual-clock.ts';
import { startListener } from '../support/recording-listener.ts';
import { startTestHub } from '../support/test-hub.ts';
import { connect, type Message, REST, shop, soap, startCallingListener } from './shop.ts';

const DEAL = { id: 'deal-1', fields: { Name: 'Kettles', Amount: 90 } };
const LINES = [1, 2].map((n) => ({ id: `line-${n}`, fields: { Quantity__c: n, Opportunity__c: DEAL.id } }));
const WITH_LINES = (id: string) =>
  `SELECT Name, (SELECT Quantity__c FROM Lines__r ORDER BY Quantity__c) FROM Opportunity WHERE Id = '${id}'`;

const WAYS = {
  async REST({ partnerUrl, sessionId, records: [{ Id }] }: Message) {
    const sf = connect(partnerUrl, sessionId);
    expect(await sf.sobject('Opportunity').retrieve(Id)).toMatchObject({ Id, Name: 'Kettles', OrderNumber__c: null });
    const { records } = await sf.query(WITH_LINES(Id));
    expect(records[0].Lines__r.records.map((line) => line.Quantity__c)).toEqual([1, 2]);
    expect(await sf.sobject('Opportunity').update({ Id, OrderNumber__c: 'SO-1' })).toMatchObject({ success: true });
  },
  async SOAP({ partnerUrl, sessionId, records: [{ Id }] }: Message) {
    const sf = new jsforce.Connection({ serverUrl: partnerUrl, sessionId });
    // jsforce has no method for SOAP's reads, but this is how its others make their calls.
    const read = await sf.soap._invoke(
      'retrieve',
      { fieldList: 'Name', sObjectType: 'Opportunity', ids: Id },
      undefined,
    );
    expect(read['sf:Name']).toBe('Kettles');
    const { records } = await sf.soap._invoke('query', { queryString: WITH_LINES(Id) }, undefined);
    expect(records['sf:Lines__r'].records.map((line) => line['sf:Quantity__c'])).toEqual(['1', '2']);
    expect(await sf.soap.update({ type: 'Opportunity', Id, OrderNumber__c: 'SO-1' })).toMatchObject({
      success: true,
      id: Id,
    });
  },
};

test.each(Object.entries(WAYS))(
  'jsforce, with only what a message carries, reads the record and its children and writes back a key by %s',
  async (_, work) => {
    const listener = await startCallingListener(async (message) => listener.messages.length === 0 && work(message));
    const hub = await startTestHub(shop(listener.url));
    await hub.publish(LINES, 'Line__c');
    await hub.publish(DEAL);
    await listener.nth(1);
    await hub.idle();
    expect(await hub.messages()).toHaveLength(1);

    await hub.publish({ id: DEAL.id, fields: { Name: 'Kettles', Amount: 95 } });
    expect((await listener.nth(2)).records).toEqual([
      { Id: DEAL.id, Name: 'Kettles', Amount: '95.0', OrderNumber__c: 'SO-1' },
    ]);
  },
);

async function firstMessage(callback = {}, options = {}) {
  const listener = await startCallingListener();
  const hub = await startTestHub(shop(listener.url, callback), options);
  await hub.publish(DEAL);
  const message = await listener.nth(1);
  return { hub, listener, message, sf: connect(message.partnerUrl, message.sessionId) };
}

test('a session has only the objects and rights that its destination names', async () => {
  const { hub, message, sf } = await firstMessage();
  const denied = { errorCode: 'INSUFFICIENT_ACCESS' };
  await expect(sf.query('SELECT Id FROM Account')).rejects.toMatchObject(denied);
  await expect(sf.query('SELECT Account.Name FROM Opportunity')).rejects.toMatchObject(denied);
  await expect(sf.query("SELECT Id FROM Opportunity WHERE Account.Name = 'x'")).rejects.toMatchObject(denied);
  await expect(sf.query('SELECT Id FROM Line__c ORDER BY Opportunity__r.Account.Name')).rejects.toMatchObject(denied);
  await expect(sf.sobject('Opportunity').retrieve(DEAL.id, { fields: ['Account.Name'] })).rejects.toMatchObject(denied);
  await expect(sf.sobject('Account').retrieve('a')).rejects.toMatchObject(denied);
  await expect(sf.sobject('Line__c').create({})).rejects.toThrow('destinations.erp.callback.write');
  expect(await sf.sobject('Line__c').create([{}])).toMatchObject([{ errors: [{ statusCode: denied.errorCode }] }]);
  expect(await sf.soap.create({ type: 'Account' })).toMatchObject({ errors: [{ statusCode: denied.errorCode }] });
  expect((await sf.describeGlobal()).sobjects.map(({ name }) => name)).toEqual(['Opportunity', 'Line__c']);
  const elsewhere = await hub.request('GET', '/v1/events/Opportunity', undefined, {
    authorization: `Bearer ${message.sessionId}`,
  });
  expect(elsewhere.status).toBe(401);
});

test('a child list that the caller may not read is neither given nor described', async () => {
  const { sf } = await firstMessage({ read: ['Opportunity'] });
  await expect(sf.query(WITH_LINES(DEAL.id))).rejects.toMatchObject({ errorCode: 'INSUFFICIENT_ACCESS' });
  expect((await sf.sobject('Opportunity').describe()).childRelationships).toEqual([]);
});

test('a session lasts for validFor after each message that carries it, through a restart', async () => {
  const clock = new ManualClock();
  const { hub, listener, message } = await firstMessage({ validFor: '100s' }, { clock });
  const status = async ({ sessionId }: Message) =>
    (
      await hub.request('GET', `${REST}/sobjects/Opportunity/${DEAL.id}`, undefined, {
        authorization: `OAuth ${sessionId}`,
      })
    ).status;
  const next = async (count: number) => {
    await hub.publish({ ...DEAL, id: `deal-${count}` });
    return listener.nth(count);
  };
  clock.advance(10_000);
  expect((await next(2)).sessionId).toBe(message.sessionId);
  clock.advance(1);
  const later = await next(3);
  await hub.restart();
  clock.advance(99_998);
  expect(await status(message)).toBe(200);
  clock.advance(1);
  expect([await status(message), await status(later)]).toEqual([401, 200]);
});

test('a destination without callback sends no session', async () => {
  const listener = await startCallingListener();
  const hub = await startTestHub(
    shop(listener.url, {}, { destinations: { erp: { url: listener.url, object: 'Opportunity' } } }),
  );
  await hub.publish(DEAL);
  expect((await listener.nth(1)).xml).toContain('<SessionId xsi:nil="true"/>');
});

test('the client that a destination names writes as its listener, and gets no session for a plain publicUrl', async () => {
  const listener = await startCallingListener();
  const hub = await startTestHub(shop(listener.url, { client: 'erp' }, { publicUrl: 'http://hub.example' }));
  await hub.publish({ ...DEAL, fields: { ...DEAL.fields, Status__c: 'new' } });
  expect((await listener.nth(1)).xml).toContain('<SessionId xsi:nil="true"/>');

  const form = `grant_type=client_credentials&client_id=erp&client_secret=${SECRETS.erp}`;
  const login = await fetch(`${hub.url}/services/oauth2/token`, { method: 'POST', body: new URLSearchParams(form) });
  const sf = connect(hub.url, (await login.json()).access_token);
  await sf.sobject('Opportunity').update({ Id: DEAL.id, Status__c: 'shipped' });
  expect((await sf.query('SELECT Status__c FROM Opportunity')).records).toMatchObject([{ Status__c: 'shipped' }]);
  await expect(sf.query('SELECT Id FROM Account')).rejects.toMatchObject({ errorCode: 'INSUFFICIENT_ACCESS' });
  expect(await hub.messages()).toHaveLength(1);
});

test('a rule sends what a listener wrote to other destinations', async () => {
  const [erp, upstream] = [await startCallingListener(), await startListener()];
  const settings = shop(erp.url);
  const hub = await startTestHub({
    ...settings,
    destinations: { ...settings.destinations, crm: { url: upstream.url, object: 'Opportunity' } },
    rules: {
      ...settings.rules,
      back: { object: 'Opportunity', when: 'ISCHANGED(OrderNumber__c)', send: ['crm', 'erp'] },
    },
  });
  await hub.publish(DEAL);
  const { partnerUrl, sessionId } = await erp.nth(1);
  await connect(partnerUrl, sessionId).sobject('Opportunity').update({ Id: DEAL.id, OrderNumber__c: 'SO-1' });
  await hub.idle();
  expect(upstream.values('OrderNumber__c')).toEqual(['SO-1']);
  expect(erp.messages).toHaveLength(1);
});

test('only its owner changes an owned field, whatever kind of change others make', async () => {
  const { hub, sf } = await firstMessage();
  const deals = sf.sobject('Opportunity');
  await deals.update({ Id: DEAL.id, Status__c: 'shipped', OrderNumber__c: 'SO-1' });
  await hub.process([
    { id: DEAL.id, fields: { Name: 'Kettles', Status__c: null, OrderNumber__c: 'SO-2' } },
    { id: DEAL.id, change: 'update', fields: { Status__c: 'new' } },
    { id: DEAL.id, change: 'snapshot', fields: { Name: 'Kettles', Status__c: 'old', OrderNumber__c: 'SO-2' } },
    { id: DEAL.id, change: 'delete' },
    { id: DEAL.id, change: 'undelete', fields: { Status__c: 'back' } },
  ]);
  expect(await deals.retrieve(DEAL.id)).toMatchObject({ Status__c: 'shipped', OrderNumber__c: 'SO-2' });

  const others = connect(hub.url, SECRETS.crm).sobject('Opportunity');
  await expect(others.update({ Id: DEAL.id, Status__c: 'lost', Amount: 1 })).rejects.toThrow(
    'Only the listener of erp may change Status__c. Nothing was saved.',
  );
  await others.update({ Id: DEAL.id, Status__c: 'shipped', Name: 'Pots' });
  expect(await deals.retrieve(DEAL.id)).toMatchObject({ Status__c: 'shipped', Name: 'Pots', Amount: null });
});

test('a listener finds out which message an ActionId stands for, and who it is', async () => {
  const { message, sf } = await firstMessage();
  expect(await sf.tooling.retrieve('WorkflowOutboundMessage', message.actionId)).toMatchObject({ Name: 'erp' });
  expect(await sf.soap.getUserInfo()).toMatchObject({ userName: 'erp', organizationId: '00D000000000001EAA' });
  expect((await soap(message.enterpriseUrl, 'guess', '<getUserInfo/>')).fault).toMatch(/^INVALID_SESSION_ID/);
});

test('a session that an error page quotes is not kept', async () => {
  const { url, requests } = await scriptedServer((response, { body }) =>
    response.writeHead(500).end(`Cannot read ${body}`),
  );
  const hub = await startTestHub(shop(url));
  await hub.publish(DEAL);
  const trace = await eventually(async () => {
    const [{ id }] = await hub.messages();
    const text = JSON.stringify(await hub.get(`/v1/messages/${id}`));
    expect(text).toContain('<SessionId>');
    return text;
  });
  const [, secret] = /<SessionId>\w+!(.{43})</.exec(requests[0].body) as string[];
  expect(trace + JSON.stringify(hub.logs)).not.toContain(secret);
});

test('a written field is the upstream’s again once that has changed it, or has made the record anew', async () => {
  const { hub, sf } = await firstMessage();
  const deals = sf.sobject('Opportunity');
  await deals.update({ Id: DEAL.id, OrderNumber__c: 'SO-1', IsWon: true, Status__c: 'shipped' });
  await hub.process([{ ...DEAL, fields: { Name: 'x', OrderNumber__c: 'SO-2', IsWon: true } }, DEAL]);
  expect(await deals.retrieve(DEAL.id)).toMatchObject({ OrderNumber__c: null, IsWon: true });

  await hub.process([{ id: DEAL.id, change: 'delete' }, DEAL, { ...DEAL, fields: { Name: 'x', Status__c: 'new' } }]);
  expect(await deals.retrieve(DEAL.id)).toMatchObject({ IsWon: null, Status__c: 'new' });
});
