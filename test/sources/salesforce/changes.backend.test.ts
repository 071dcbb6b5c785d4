import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import { recordId } from '../../support/scripted-org.ts';
import { CHANNEL, FIELDS, startCrm, WON } from './crm.ts';

const [A, B, C] = [1, 2, 3].map(recordId);

test('creates, updates, deletes and undeletes arrive from the oldest on, with every digit', async () => {
  const crm = await startCrm({
    rule: { on: ['change', 'delete'] },
    before: (org) => org.change('CREATE', A, { Name: 'Acme', Amount: '#1234567890123456.78', Undeclared__c: 1 }),
  });
  const { org } = crm;
  org.change('UPDATE', A, { Amount: null, StageName: 'Won' });
  org.change('UPDATE', A, { Undeclared__c: 2 });
  org.change('DELETE', A);
  await crm.reach(org.change('UNDELETE', A, { Name: 'Acme', StageName: 'Open' }));

  expect(crm.sent()).toEqual([
    { Id: A, ChangeType: 'CREATE', Name: 'Acme', Amount: '1234567890123456.78' },
    { Id: A, ChangeType: 'UPDATE', Name: 'Acme', StageName: 'Won' },
    { Id: A, ChangeType: 'DELETE', Name: 'Acme', StageName: 'Won' },
    { Id: A, ChangeType: 'UNDELETE', Name: 'Acme', StageName: 'Open' },
  ]);
  expect(org.queries).toEqual([]);
});

test('one event for several unknown records fetches them together, and no message is held', async () => {
  const crm = await startCrm({ before: (org) => Object.assign(org, { pageSize: 2 }) });
  for (const id of [A, B, C]) crm.org.write(id, { Name: `deal ${id}`, StageName: 'Lost' });
  await crm.reach(crm.org.announce('UPDATE', [A, B, C], { StageName: 'Lost' }));
  await crm.reach(crm.org.change('UPDATE', A, { Amount: 5 }));

  expect(crm.sent().slice(0, 3)).toEqual([A, B, C].map((Id) => ({ Id, Name: `deal ${Id}`, StageName: 'Lost' })));
  expect(crm.sent()[3]).toEqual({ Id: A, Name: `deal ${A}`, StageName: 'Lost', Amount: '5.0' });
  expect(crm.org.queries).toHaveLength(1);
});

test('a fetched or an enriched value is no change, so an old deal is not won again', async () => {
  const crm = await startCrm({ rule: WON });
  for (const id of [A, B]) crm.org.write(id, { Name: 'Acme', StageName: 'Closed Won' });
  crm.org.change('UPDATE', A, { Description: 'a note' });
  const enriched = () =>
    crm.org.announce('UPDATE', B, { Amount: 1, StageName: 'Closed Won' }, { changedFields: ['Amount'] });
  await crm.reach(enriched());
  await crm.reach(enriched());
  expect(crm.sent()).toEqual([]);
});

test('a change that a fetch has overtaken still fires its rule, across a restart', async () => {
  const crm = await startCrm({ rule: WON });
  const commitTimestamp = Date.now();
  crm.org.write(A, { Name: 'Acme', Amount: 1, StageName: 'Closed Won' });
  await crm.reach(crm.org.announce('UPDATE', A, { Amount: 1 }));
  await crm.hub.restart();
  await crm.reach(crm.org.announce('UPDATE', A, { StageName: 'Closed Won' }, { commitTimestamp }));
  expect(crm.sent()).toEqual([{ Id: A, Name: 'Acme', Amount: '1.0', StageName: 'Closed Won' }]);
});

test('a delete of an unknown record gets its values from the recycle bin', async () => {
  const crm = await startCrm({ rule: { on: 'delete' } });
  crm.org.write(A, { Name: 'Acme' });
  await crm.reach(crm.org.change('DELETE', A));
  expect(crm.sent()).toEqual([{ Id: A, Name: 'Acme' }]);
});

test('an undelete that leaves out a known value has it checked with the org', async () => {
  const crm = await startCrm();
  crm.org.change('CREATE', A, { Name: 'Acme', StageName: 'Open' });
  crm.org.change('DELETE', A);
  crm.org.write(A, { StageName: null });
  await crm.reach(crm.org.change('UNDELETE', A));
  expect(crm.sent().at(-1)).toEqual({ Id: A, Name: 'Acme' });
});

test('the parts of compound fields go by their REST names, and a joined name is fetched', async () => {
  const parts = {
    BillingStreet: 'text',
    BillingCity: 'text',
    Street: 'text',
    LastName: 'text',
    Site__Latitude__s: 'number',
  };
  const crm = await startCrm({ fields: parts, orgFields: { ...parts, BillingAddress: 'address' } });
  const { org } = crm;
  org.write(A, { Name: 'Ada Byron' });
  org.announce('CREATE', A, {
    Name: { FirstName: 'Ada', LastName: 'Byron' },
    BillingAddress: { Street: '1 Main St', City: 'Leeds' },
    Address: { Street: '2 Side St' },
    Site__c: { Latitude: 53.8, Longitude: -1.5 },
  });
  await crm.reach(
    org.announce('UPDATE', A, { BillingAddress: { City: null } }, { changedFields: ['BillingAddress.City'] }),
  );

  const kept = {
    Id: A,
    Name: 'Ada Byron',
    LastName: 'Byron',
    BillingStreet: '1 Main St',
    Street: '2 Side St',
    Site__Latitude__s: '53.8',
  };
  expect(crm.sent()).toEqual([{ ...kept, BillingCity: 'Leeds' }, kept]);
});

test.each(['\n', '\r\n'])(
  'a text diff is applied with the ending %j, or fetched if it does not fit',
  async (ending) => {
    const crm = await startCrm();
    const { org } = crm;
    const text = (...lines) => ['x'.repeat(1000), ...lines].join(ending);
    const diff = (result, hunk) => ({
      Description: { diff: `--- \n+++ ${createHash('sha256').update(result).digest('hex')}\n${hunk}` },
    });
    org.announce('CREATE', A, { Name: 'Acme', Description: text('two', 'three') });
    org.announce('UPDATE', A, diff(text('2', 'three'), '@@ -2,1 +2,1 @@\n-two\n+2'));
    await crm.reach(org.announce('UPDATE', A, diff(text('2', '3', 'four'), '@@ -3,1 +3,2 @@\n-three\n+3\n+four')));
    expect(org.queries).toEqual([]);

    org.write(A, { Description: text('from the org') });
    await crm.reach(
      org.announce('UPDATE', A, diff(text('from the org'), '@@ -2,1 +2,1 @@\n-2\n+not what the hash says')),
    );
    const { events } = await crm.hub.get('/v1/events/Opportunity');
    expect(events.slice(1).map(({ fields }) => fields.Description)).toEqual([
      text('2', 'three'),
      text('2', '3', 'four'),
      text('from the org'),
    ]);
  },
);

test('gap events are filled from the org', async () => {
  const crm = await startCrm({ rule: { on: ['change', 'delete'] } });
  const { org } = crm;
  for (const [changeType, Name] of [
    ['CREATE', 'one'],
    ['UPDATE', 'two'],
    ['DELETE', 'two'],
    ['UNDELETE', 'three'],
  ]) {
    org.write(A, { Name });
    await crm.reach(org.announce(`GAP_${changeType}`, A));
    expect(crm.sent().at(-1)).toEqual({ Id: A, ChangeType: changeType, Name });
  }
});

test.each([
  ['GAP_OVERFLOW', '000000000000000AAA'],
  ['UPDATE', '006*'],
])('%s for %s raises an alert, and the records are read again', async (changeType, id) => {
  const crm = await startCrm();
  const { org } = crm;
  org.change('CREATE', A, { Name: 'same' });
  await crm.reach(org.change('CREATE', B, { Name: 'before' }));
  org.write(B, { Name: 'after' });
  await crm.reach(org.announce(changeType, id));
  await crm.loaded();
  expect(crm.listener.values('Name')).toEqual(['same', 'before', 'after']);
  expect(await crm.alerts()).toEqual([expect.stringContaining('did not name the Opportunity records')]);
});

test('what cannot be read is kept with its reason, the source goes on, and a retry takes it in', async () => {
  const crm = await startCrm();
  const { org } = crm;
  org.emit(CHANNEL, null);
  org.emit(CHANNEL, { Name: 'no header' });
  org.announce('SNAPSHOT', A);
  org.announce('CREATE', A, { Amount: 'much' });
  org.announce('GAP_UPDATE', B);
  await crm.reach(org.change('CREATE', C, { Name: 'good' }));
  const unread = await crm.unread();
  expect(unread.map(({ reason }) => reason)).toEqual(
    [/no payload/, /no ChangeEventHeader/, /"SNAPSHOT"/, /Amount must be a number/, /does not show/].map((pattern) =>
      expect.stringMatching(pattern),
    ),
  );

  org.write(B, { Name: 'shared at last' });
  expect(await crm.hub.post('/v1/sources/crm/unread/retry', { all: true })).toMatchObject({ count: 1, failed: 4 });
  await crm.hub.idle();
  expect(crm.listener.values('Name')).toEqual(['good', 'shared at last']);
});

test('a declared field that the org lacks is reported, and its messages are held, not sent with a null', async () => {
  const crm = await startCrm({ fields: { Region__c: 'text' } });
  await eventually(async () => expect((await crm.status()).missing).toEqual(['Opportunity.Region__c']));
  await crm.reach(crm.org.change('CREATE', A, { Name: 'Acme' }));
  expect(await crm.hub.messages()).toMatchObject([{ state: 'held', reason: expect.stringContaining('Region__c') }]);
});

test('a field that the org takes away is reported, and a fetch goes on without it', async () => {
  const crm = await startCrm({ erp: { fields: ['Name', 'Amount'] } });
  await crm.reach(crm.org.change('CREATE', A, { Name: 'first' }));
  delete crm.org.objects.Opportunity.Description;
  crm.org.write(B, { Name: 'second' });
  await crm.reach(crm.org.change('UPDATE', B, { Amount: 1 }));
  expect(crm.listener.values('Name')).toEqual(['first', 'second']);
  expect(await crm.status()).toMatchObject({ missing: ['Opportunity.Description'], unread: 0 });
});

test('a shared channel feeds the declared objects under their own names, and leaves the rest', async () => {
  const channel = '/data/ChangeEvents';
  const crm = await startCrm({
    fields: { Note: 'text' },
    source: {
      channels: [channel],
      objects: { Opportunity: { from: 'Deal__c', map: { Amount: 'Value__c' }, without: ['Note'] } },
    },
    before(org) {
      org.objects.Deal__c = { ...FIELDS, Value__c: 'double' };
      org.write(A, { Name: 'Acme', Value__c: 7 }, 'Deal__c');
    },
  });
  crm.org.announce('CREATE', B, { Name: 'a lead' }, { channel, entityName: 'Lead' });
  await crm.reach(crm.org.announce('UPDATE', A, { Value__c: 7 }, { channel, entityName: 'Deal__c' }), channel);
  expect(crm.sent()).toEqual([{ Id: A, Name: 'Acme', Amount: '7.0' }]);
});

test.each(['/event/Order__e', '/event/Orders__chn'])('platform events come in on %s', async (channel) => {
  const crm = await startCrm({
    events: { Order__e: { fields: { Number__c: 'text', Due__c: 'datetime' } } },
    source: { channels: [channel] },
    before: (org) => Object.assign(org.objects, { Order__e: { Number__c: 'string', Due__c: 'datetime' } }),
  });
  const fields = { Number__c: 'SO-1', Due__c: '2027-01-31T09:30:00.000Z' };
  crm.org.platformEvent('Order__e', fields, channel);
  await crm.reach(crm.org.platformEvent('Order__e', fields, channel), channel);
  expect((await crm.hub.get('/v1/events/Order__e')).events).toMatchObject([{ fields }, { fields }]);
});
