import { describe, expect, test } from 'vitest';
import { hash52 } from '../../src/model/hash.ts';
import { OPPORTUNITY, orders } from '../support/configs.ts';
import { startListener } from '../support/recording-listener.ts';
import { startTestHub } from '../support/test-hub.ts';

const order = (id: string, OrderNumber__c: string | null, more = {}) => ({
  id,
  fields: { Name: id, OrderNumber__c, ...more },
});
const withKeys = (keys: object) => ({ objects: { Opportunity: { ...OPPORTUNITY, keys } } });

async function start(settings: Record<string, object> = {}) {
  const listener = await startListener();
  const hub = await startTestHub(orders(listener.url, settings));
  /** `record:order number` of all that was delivered, sorted. */
  const sent = async () => {
    await hub.idle();
    return listener.accepted.map(({ fields }) => `${fields.Id}:${fields.OrderNumber__c ?? ''}`).sort();
  };
  const recordsIn = async (state: string) => (await hub.messages(`state=${state}`)).map(({ record }) => record);
  return { hub, listener, sent, recordsIn };
}

describe('a duplicate value', () => {
  test('is a finding, and holds only the later records', async () => {
    const { hub, sent, recordsIn } = await start();
    await hub.process([order('a', 'X'), order('b', 'X'), order('n1', null), order('n2', null)]);
    await hub.process([order('c', 'X'), order('a', 'X', { Amount: 1 })]);
    expect(await sent()).toEqual(['a:X', 'a:X', 'n1:', 'n2:']);
    expect(await recordsIn('held')).toEqual(['b', 'c']);
    expect((await hub.messages('record=b'))[0]).toMatchObject({
      code: 'duplicate-key',
      reason: expect.stringContaining('order_number "X"'),
    });
    expect(await hub.findings()).toMatchObject([
      { key: 'order_number', keyType: 'unique', value: 'X', rows: 3, resolvedAt: null },
    ]);
  });

  test('is only reported when the key says warn', async () => {
    const { hub, sent } = await start(withKeys({ k: { fields: ['OrderNumber__c'], onDuplicate: 'warn' } }));
    await hub.publish([order('a', 'X'), order('b', 'X')]);
    expect(await sent()).toEqual(['a:X', 'b:X']);
    expect(await hub.findings()).toMatchObject([{ rows: 2 }]);
  });

  test('of a composite key needs every part to match, and none to be null', async () => {
    const { hub, recordsIn } = await start(withKeys({ k: { fields: ['StageName', 'OrderNumber__c'] } }));
    const parts = [
      ['a', 'b,c'],
      ['a,b', 'c'],
      [null, 'c'],
      [null, 'c'],
      ['a', 'b,c'],
    ];
    await hub.process(parts.map(([StageName, number], index) => order(`r${index}`, number, { StageName })));
    expect(await recordsIn('held')).toEqual(['r4']);
    expect(await hub.findings()).toMatchObject([{ value: '["a","b,c"]' }]);
  });

  test('is not confused with another value of the same hash', async () => {
    const [one, other] = ['WCZ4JCETJV1', 'MB6TXHDPB82'];
    expect(hash52(one)).toBe(hash52(other));
    const { hub, sent, recordsIn } = await start();
    await hub.process(order('a', one));
    await hub.process(order('b', other));
    await hub.process(order('a', 'moved'));
    await hub.process([order('c', other), order('d', one)]);
    expect(await sent()).toHaveLength(4);
    expect(await recordsIn('held')).toEqual(['c']);
  });
});

describe('a hold lifts by itself', () => {
  test('for the next in line when the owner changes or goes, under the same ID', async () => {
    const { hub, listener, sent, recordsIn } = await start();
    await hub.process([order('z', 'X'), order('y', 'X'), order('x', 'X')]);
    const [held] = await hub.messages('record=y');
    await hub.process(order('z', 'Y'));
    expect(await sent()).toEqual(['y:X', 'z:X', 'z:Y']);
    expect(listener.accepted.find(({ fields }) => fields.Id === 'y')?.id).toBe(held.id);
    expect(await recordsIn('held')).toEqual(['x']);
    expect(await hub.findings()).toMatchObject([{ rows: 2, resolvedAt: null }]);

    await hub.process({ change: 'delete', id: 'y' });
    expect(await sent()).toContain('x:X');
    expect(await hub.findings()).toMatchObject([{ resolvedAt: expect.any(String) }]);
  });

  test.each([
    ['in one request', (events: object[]) => [events]],
    ['one after the other', (events: object[]) => events],
  ])('when two records swap values %s', async (_, requests) => {
    const { hub, sent, recordsIn } = await start();
    await hub.process([order('a', 'X'), order('b', 'Y')]);
    for (const request of requests([order('a', 'Y'), order('b', 'X')])) await hub.process(request);
    expect(await sent()).toEqual(['a:X', 'a:Y', 'b:X', 'b:Y']);
    expect(await recordsIn('held')).toEqual([]);
    expect(await hub.findings()).toMatchObject([{ value: 'Y', rows: 2, resolvedAt: expect.any(String) }]);
  });

  test('with one message of the current values when the duplicate is mended', async () => {
    const { hub, listener, sent, recordsIn } = await start({
      erp: { fields: ['OrderNumber__c', 'Amount', 'ChangeType'] },
    });
    await hub.process([order('a', 'X'), order('b', 'X'), order('b', 'X', { Amount: 1 })]);
    await hub.process(order('b', 'Y', { Amount: 2 }));
    expect(await sent()).toEqual(['a:X', 'b:Y']);
    expect(listener.accepted[1].fields).toMatchObject({ Amount: '2.0', ChangeType: 'CREATE' });
    expect(await recordsIn('superseded')).toEqual(['b', 'b']);
  });

  test.each([
    { on: 'create' },
    { on: 'becomes-true', when: 'StageName = "Won"' },
    { on: 'change', when: 'ISNEW() && StageName = "Won"' },
  ])('and the mending edit does not cancel the order of a rule %j', async (rule) => {
    const { hub, sent } = await start({ rule });
    await hub.process([order('a', 'X', { StageName: 'Won' }), order('b', 'X', { StageName: 'Won' })]);
    await hub.process({ change: 'update', id: 'b', fields: { OrderNumber__c: 'Y' } });
    expect(await sent()).toEqual(['a:X', 'b:Y']);
  });

  test('and sends nothing if the record no longer meets the rule', async () => {
    const { hub, sent, recordsIn } = await start({ rule: { when: 'StageName = "Won"' } });
    await hub.process([order('a', 'X', { StageName: 'Won' }), order('b', 'X', { StageName: 'Won' })]);
    await hub.process(order('b', 'Y', { StageName: 'Lost' }));
    expect(await sent()).toEqual(['a:X']);
    expect(await recordsIn('superseded')).toEqual(['b']);
  });

  test('and sends only the delete if the duplicate is deleted', async () => {
    const { hub, listener, recordsIn } = await start({ rule: { on: ['change', 'delete'] } });
    await hub.process([order('a', 'X'), order('b', 'X')]);
    await hub.process({ change: 'delete', id: 'b' });
    await hub.idle();
    expect(listener.accepted.map(({ fields }) => `${fields.ChangeType} ${fields.Id}`).sort()).toEqual([
      'CREATE a',
      'DELETE b',
    ]);
    expect(await recordsIn('superseded')).toEqual(['b']);
  });

  test('and a refresh takes in the messages that were waiting before the hold', async () => {
    const { hub, sent, recordsIn } = await start();
    await hub.post('/v1/destinations/erp/pause');
    await hub.process([order('a', 'X'), order('b', 'first'), order('b', 'X')]);
    await hub.process(order('b', 'last'));
    await hub.post('/v1/destinations/erp/resume');
    expect(await sent()).toEqual(['a:X', 'b:last']);
    expect(await recordsIn('superseded')).toEqual(['b', 'b']);
  });
});

test('an admin releases a held message, and the finding stays', async () => {
  const { hub, sent } = await start();
  await hub.process([order('a', 'X'), order('b', 'X')]);
  expect(await hub.post('/v1/messages/release', { record: 'b' })).toEqual({ count: 1 });
  expect(await sent()).toEqual(['a:X', 'b:X']);
  expect(await hub.findings('state=open')).toHaveLength(1);
});

describe('a change of the config', () => {
  test('builds a new key over the records that exist, and reports their duplicates', async () => {
    const { hub, listener, recordsIn } = await start(withKeys({}));
    const rows = Array.from({ length: 4500 }, (_, n) => ({ change: 'snapshot', ...order(`r${n}`, `N${n % 4499}`) }));
    await hub.process(rows);
    await hub.restart(orders(listener.url));
    await hub.process(order('late', 'N77'));
    expect((await hub.findings()).map(({ value, rows }) => [value, rows]).sort()).toEqual([
      ['N0', 2],
      ['N77', 2],
    ]);
    expect(await recordsIn('held')).toEqual(['late']);
  });

  test.each([
    ['is removed', {}, 0],
    ['only warns', { order_number: { fields: ['OrderNumber__c'], onDuplicate: 'warn' } }, 1],
    ['gets other fields', { order_number: { fields: ['OrderNumber__c', 'Name'] } }, 0],
  ])('lifts the holds of a key that %s', async (_, keys, openFindings) => {
    const { hub, listener, sent } = await start();
    await hub.process([order('a', 'X'), order('b', 'X')]);
    await hub.idle();
    await hub.restart(orders(listener.url, withKeys(keys)));
    await hub.until({ held: 0 });
    expect(await sent()).toEqual(['a:X', 'b:X']);
    expect(await hub.findings('state=open')).toHaveLength(openFindings);
  });
});
