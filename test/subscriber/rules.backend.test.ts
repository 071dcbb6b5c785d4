import { describe, expect, test } from 'vitest';
import { OPPORTUNITY, orders } from '../support/configs.ts';
import { eventually } from '../support/eventually.ts';
import { startListener } from '../support/recording-listener.ts';
import { startTestHub } from '../support/test-hub.ts';

const EVENT = 'Order_Event__e';
const WON = { on: 'becomes-true', when: 'StageName = "Closed Won"' };
const events = {
  [EVENT]: {
    fields: { OrderNumber__c: { type: 'text', required: true }, Total__c: 'number' },
    orderBy: 'OrderNumber__c',
  },
};
const publish = { event: EVENT, fields: { OrderNumber__c: 'OrderNumber__c', Total__c: 'Amount * 1.1' } };
const edit = (fields: object, id = 'a') => ({ change: 'update', id, fields });

async function start(settings: Record<string, object>) {
  const listener = await startListener();
  const hub = await startTestHub(orders(listener.url, { events, ...settings }));
  const sent = async (field = 'Name') => {
    await hub.idle();
    return listener.values(field);
  };
  const published = async () => {
    await hub.idle();
    await hub.idle();
    return (await hub.get(`/v1/events/${EVENT}`)).events;
  };
  return { hub, listener, sent, published };
}

describe('becomes-true', () => {
  test('sends one order and publishes one event when an Opportunity is won, and nothing for later edits', async () => {
    const { hub, sent, published } = await start({ rule: { ...WON, publish } });
    await hub.publish([
      { id: 'a', fields: { Name: 'open', StageName: 'Prospecting', Amount: 0.1, OrderNumber__c: 'SO-1' } },
      edit({ Name: 'won', StageName: 'Closed Won' }),
      edit({ Name: 'renamed' }),
      { id: 'a', fields: { Name: 'again', StageName: 'Closed Won', Amount: 7, OrderNumber__c: 'SO-1' } },
    ]);
    expect(await sent()).toEqual(['won']);
    const [message] = await hub.messages('destination=rule:all');
    expect(await published()).toMatchObject([
      { eventId: message.id, fields: { OrderNumber__c: 'SO-1', Total__c: 0.11 }, publishedBy: 'rule:all' },
    ]);
    expect(await hub.messages()).toHaveLength(1);
  });

  test('fires for a record that is created true, and each time that it turns true again', async () => {
    const { hub, sent } = await start({ rule: WON });
    await hub.publish([
      { id: 'a', fields: { Name: 'first', StageName: 'Closed Won' } },
      edit({ StageName: 'Lost' }),
      edit({ Name: 'second', StageName: 'Closed Won' }),
    ]);
    expect(await sent()).toEqual(['first', 'second']);
  });

  test('fires when the update that wins a deleted record is applied, and not for a plain undelete', async () => {
    const { hub, sent } = await start({ rule: WON });
    await hub.process([
      { id: 'a', fields: { Name: 'won', StageName: 'Prospecting' } },
      { change: 'delete', id: 'a' },
      edit({ StageName: 'Closed Won' }),
    ]);
    await hub.post('/v1/events/Opportunity/set-aside/apply', { all: true });
    await hub.process([
      { change: 'delete', id: 'a' },
      { change: 'undelete', id: 'a' },
      { change: 'undelete', id: 'unknown', fields: { Name: 'old', StageName: 'Closed Won' } },
    ]);
    expect(await sent()).toEqual(['won']);
    expect(await hub.messages()).toHaveLength(1);
  });

  test('does not fire for rows that a snapshot loaded as true, or for their edits', async () => {
    const { hub, sent } = await start({ rule: WON });
    await hub.publish([
      { change: 'snapshot', id: 'a', fields: { Name: 'old', StageName: 'Closed Won' } },
      edit({ Amount: 1 }),
    ]);
    expect(await sent()).toEqual([]);
  });

  test('on a record with no known past fires only if a field of the condition changed', async () => {
    const { hub, sent } = await start({ rule: WON, erp: { fields: ['StageName'] } });
    await hub.publish([
      edit({ StageName: 'Closed Won' }, 'turned'),
      edit({ Amount: 1 }, 'unrelated'),
      { ...edit({ StageName: 'Closed Won', Amount: 2 }, 'already'), previous: { StageName: 'Closed Won', Amount: 1 } },
    ]);
    expect(await sent('Id')).toEqual(['turned']);
    expect(await hub.messages()).toHaveLength(1);
  });
});

test('a condition that depends on an unknown field holds the message until it is known', async () => {
  const { hub, sent } = await start({ rule: { when: 'Amount > 100' }, erp: { fields: ['Name'] } });
  await hub.process([edit({ Name: 'big' }, 'big'), edit({ Name: 'small' }, 'small')]);
  expect(await hub.messages()).toMatchObject(
    Array(2).fill({ state: 'held', reason: expect.stringContaining('Amount') }),
  );
  await hub.process([edit({ Amount: 500 }, 'big'), edit({ Amount: 5 }, 'small')]);
  expect(await sent()).toEqual(['big']);
  expect(await hub.destination()).toMatchObject({ held: 0 });
});

test('ISCHANGED and PRIORVALUE see the change', async () => {
  const { hub, sent } = await start({ rule: { when: 'ISCHANGED(Amount) && Amount > PRIORVALUE(Amount)' } });
  await hub.publish([
    { id: 'a', fields: { Name: 'new', Amount: 5 } },
    edit({ Name: 'up', Amount: 6 }),
    edit({ Name: 'same' }),
    edit({ Name: 'down', Amount: 1 }),
  ]);
  expect(await sent()).toEqual(['up']);
});

test('two rules that send one change to one destination make one message', async () => {
  const rule = { object: 'Opportunity', send: ['erp'] };
  const { hub, sent } = await start({ rules: { one: rule, two: { ...rule, on: 'create' } } });
  await hub.publish({ fields: { Name: 'once' } });
  expect(await sent()).toEqual(['once']);
  expect((await hub.get(`/v1/messages/${(await hub.messages())[0].id}`)).rules).toEqual(['one', 'two']);
});

test('an event on which a rule fails is set aside with the reason, and the others go on', async () => {
  const { hub, sent } = await start({ rule: { when: '100 / Amount > 1' } });
  await hub.publish([{ fields: { Name: 'zero', Amount: 0 } }, { fields: { Name: 'fine', Amount: 1 } }]);
  expect(await sent()).toEqual(['fine']);
  const { events } = await hub.get('/v1/events/Opportunity/set-aside');
  expect(events).toMatchObject([{ code: 'rule-failed', reason: expect.stringMatching(/Rule all.*zero/i) }]);
});

test("a rule's event that its type refuses stays visible, and does not stop the order", async () => {
  const { hub } = await start({ rule: { publish } });
  await hub.publish({ fields: { Name: 'no number' } });
  await hub.until({ delivered: 1 });
  const refused = {
    state: 'pending',
    code: 'invalid-event',
    reason: expect.stringContaining('OrderNumber__c is required'),
  };
  await eventually(async () => expect(await hub.messages('destination=rule:all')).toMatchObject([refused]));
});

test("a duplicate holds the rule's event too, which then carries the mended value", async () => {
  const { hub, published } = await start({ rule: { on: 'create', publish }, objects: { Opportunity: OPPORTUNITY } });
  await hub.process(['a', 'b'].map((id) => ({ id, fields: { Name: id, OrderNumber__c: 'X' } })));
  expect(await published()).toHaveLength(1);
  await hub.process(edit({ OrderNumber__c: 'Y' }, 'b'));
  expect((await published()).map(({ fields }) => fields.OrderNumber__c)).toEqual(['X', 'Y']);
});

test('platform events go to a listener in the order of their orderBy field, each under its own ID', async () => {
  const listener = await startListener();
  const { hub } = await start({
    destinations: { erp: { url: listener.url, object: EVENT } },
    rules: { all: { object: EVENT, send: ['erp'] } },
  });
  const receipts = await hub.publish(
    [1, 2, 3].map((Total__c) => ({ fields: { OrderNumber__c: 'SO_1%', Total__c } })),
    EVENT,
  );
  await hub.idle();
  expect(listener.requests.map((batch) => batch.map(({ fields }) => fields.Id))).toEqual(
    receipts.map(({ id }) => [id]),
  );
  expect(await hub.messages(`record=${encodeURIComponent('SO_1%')}`)).toHaveLength(3);
});
