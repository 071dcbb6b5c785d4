import { expect, test } from 'vitest';
import { orders, SECRETS } from '../support/configs.ts';
import { startListener } from '../support/recording-listener.ts';
import { startTestHub } from '../support/test-hub.ts';

async function setUp() {
  const listener = await startListener();
  const hub = await startTestHub(orders(listener.url, { rules: {} }));
  const send = (id, client = 'crm') =>
    hub.request('POST', `/v1/destinations/erp/send/${id}`, {}, { authorization: `Bearer ${SECRETS[client]}` });
  return { listener, hub, send };
}

test('a publisher sends the record that it has just saved, though no rule would', async () => {
  const { listener, hub, send } = await setUp();
  await hub.publish(Array.from({ length: 3000 }, (_, index) => ({ id: 'a', fields: { Name: `v${index}` } })));
  const { json } = await send('a');
  expect(json).toMatchObject({ message: { record: 'a', state: 'pending' }, warning: null });
  await hub.until({ delivered: 1 });
  expect(listener.accepted).toMatchObject([{ id: json.message.id, fields: { Id: 'a', Name: 'v2999' } }]);
  expect(await hub.messages('record=a&state=delivered')).toHaveLength(1);
  expect((await send('a', 'erp')).status).toBe(403);
});

test('a missing, deleted or incomplete record is refused with the cause', async () => {
  const { hub, send } = await setUp();
  await hub.publish([
    { id: 'gone', fields: { Name: 'x' } },
    { id: 'gone', change: 'delete' },
    { id: 'part', change: 'update', fields: { Name: 'x' } },
  ]);
  expect((await send('none')).json.code).toBe('not-found');
  expect((await send('gone')).json.detail).toContain('is deleted');
  expect((await send('part')).json.detail).toContain('StageName, Amount, OrderNumber__c');
  expect(await hub.messages()).toEqual([]);
});

test("a duplicate's message is held with a warning, and goes once the key is mended", async () => {
  const { listener, hub, send } = await setUp();
  await hub.publish(['a', 'b'].map((id) => ({ id, fields: { Name: id, OrderNumber__c: 'SO-1' } })));
  expect((await send('b')).json).toMatchObject({
    message: { state: 'held', code: 'duplicate-key' },
    warning: expect.stringContaining('Unicity constraint violated'),
  });
  await hub.publish({ id: 'b', change: 'update', fields: { OrderNumber__c: 'SO-2' } });
  await hub.until({ delivered: 1, held: 0 });
  expect(listener.values('OrderNumber__c')).toEqual(['SO-2']);
});
