import { expect, test } from 'vitest';
import { orders } from '../support/configs.ts';
import { startListener } from '../support/recording-listener.ts';
import { startTestHub } from '../support/test-hub.ts';
import { DIES_QUICKLY, order, ordersFrom, startDeadHub } from './trouble.ts';

const countsOf = async (hub, query: string) => (await hub.get(`/v1/messages?${query}`)).counts;
const recordsIn = async (hub, state: string) => (await hub.messages(`state=${state}`)).map(({ record }) => record);

test('a confirmed action leaves alone the messages that were made after the count', async () => {
  const { hub } = await startDeadHub(ordersFrom(1, 2));
  await hub.process(order(1, { Amount: 5 }));
  await hub.until({ held: 1 });
  const confirmed = [...(await countsOf(hub, 'state=dead')), ...(await countsOf(hub, 'state=held'))];
  await hub.process([order(1, { Amount: 6 }), order(3)]);
  await hub.until({ dead: 3, held: 2 });
  await hub.post('/v1/destinations/erp/pause');
  await hub.process(order(4));

  expect((await hub.request('POST', '/v1/messages/discard', { confirmed })).status).toBe(400);
  expect(await hub.post('/v1/messages/discard', { destination: 'erp', confirmed: [] })).toEqual({ count: 0 });
  expect(await hub.post('/v1/messages/discard', { destination: 'erp', confirmed })).toEqual({ count: 3 });
  expect([await recordsIn(hub, 'dead'), await recordsIn(hub, 'pending')]).toEqual([['opp-3'], ['opp-1', 'opp-4']]);
});

test('if an older message has come to match, a discard is refused and a re-queue keeps to the count', async () => {
  let open = () => {};
  const gate = new Promise<void>((resolve) => {
    open = resolve;
  });
  const listener = await startListener(async ([first]) => {
    if (first.fields.Id === 'opp-1') await gate;
    return 'nack';
  });
  const hub = await startTestHub(orders(listener.url, { erp: { ...DIES_QUICKLY, batchSize: 1 } }));
  await hub.process(ordersFrom(1, 2));
  await hub.until({ dead: 1 });
  const selection = { state: 'dead', confirmed: await countsOf(hub, 'state=dead') };
  open();
  await hub.until({ dead: 2 });
  await hub.post('/v1/destinations/erp/pause');

  const refusal = await hub.request('POST', '/v1/messages/discard', selection);
  expect(refusal.json).toMatchObject({ status: 409, detail: expect.stringContaining('not the 1 that you confirmed') });
  expect(await hub.post('/v1/messages/requeue', selection)).toEqual({ count: 1 });
  expect(await hub.destination()).toMatchObject({ dead: 1, pending: 1 });
});

test('all set-aside events means those up to the list that was confirmed', async () => {
  const hub = await startTestHub(orders((await startListener()).url));
  const clash = (Amount: number) => ({ ...order(1, { Amount }), change: 'create' });
  await hub.process([order(1), clash(1), clash(2)]);
  const { total, upTo } = await hub.get('/v1/events/Opportunity/set-aside');
  await hub.process(clash(3));
  expect(await hub.post('/v1/events/Opportunity/set-aside/discard', { all: true, upTo })).toEqual({ count: total });
  expect((await hub.get('/v1/events/Opportunity/set-aside')).events).toMatchObject([{ fields: { Amount: 3 } }]);
});
