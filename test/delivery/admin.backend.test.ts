import { expect, test } from 'vitest';
import { DAY } from '../../src/model/duration.ts';
import { orders } from '../support/configs.ts';
import { eventually } from '../support/eventually.ts';
import { ManualClock } from '../support/manual-clock.ts';
import { startListener } from '../support/recording-listener.ts';
import { startTestHub } from '../support/test-hub.ts';

const version = (id: string, Name: string) => ({ id, fields: { Name } });

/** A hub on which record `a` has a dead message and two behind it. The listener has recovered since. */
async function withDeadLetter(settings: Record<string, object> = {}) {
  const clock = new ManualClock();
  const listener = await startListener(() => 500);
  const hub = await startTestHub(orders(`${listener.url}?key=hush`, settings), { clock });
  await hub.publish([version('a', 'one'), version('a', 'two')]);
  await eventually(async () => expect((await hub.messages())[0]?.attempts).toBe(1));
  clock.advance(DAY);
  await hub.until({ dead: 1 });
  listener.answer = () => 'ack';
  await hub.process(version('a', 'three'));
  await hub.until({ dead: 1, held: 2, pending: 0 });
  return { hub, listener, messages: await hub.messages() };
}

test("a dead letter holds its record's later messages, visibly, and no other record's", async () => {
  const { hub, listener, messages } = await withDeadLetter();
  const [dead, ...later] = messages;
  expect(dead).toMatchObject({
    state: 'dead',
    attempts: 2,
    code: 'http-error',
    reason: expect.stringContaining('500'),
  });
  expect(later).toMatchObject(
    Array(2).fill({ state: 'held', waitsFor: dead.id, reason: expect.stringContaining(dead.id) }),
  );
  expect(await hub.post('/v1/messages/release', { record: 'a' })).toEqual({ count: 0 });

  await hub.publish(version('b', 'other'));
  await hub.until({ delivered: 1 });
  await hub.post('/v1/messages/requeue', { state: 'dead' });
  await hub.idle();
  expect(listener.values('Name')).toEqual(['other', 'one', 'two', 'three']);
});

test('discarding a dead letter lets the later ones go', async () => {
  const { hub, listener, messages } = await withDeadLetter();
  expect(await hub.post('/v1/messages/discard', { ids: [messages[0].id] })).toEqual({ count: 1 });
  await hub.idle();
  expect(listener.values('Name')).toEqual(['two', 'three']);
  expect((await hub.messages()).map(({ state }) => state)).toEqual(['discarded', 'delivered', 'delivered']);
});

test('a fresh re-queue sends one message with the current values, under an ID that the listener has not met', async () => {
  const { hub, listener, messages } = await withDeadLetter();
  await hub.post('/v1/messages/requeue', { record: 'a', fresh: true });
  await hub.idle();
  expect(listener.values('Name')).toEqual(['three']);
  expect(listener.accepted[0].id).not.toBe(messages[0].id);
  expect((await hub.messages()).map(({ state }) => state)).toEqual(['superseded', 'superseded', 'delivered']);
});

test('a message shows its values and every request, with no secret of the URL', async () => {
  const { hub, messages } = await withDeadLetter();
  const shown = await hub.get(`/v1/messages/${messages[0].id}`);
  expect(shown).toMatchObject({
    fields: { Name: 'one' },
    rules: ['all'],
    requests: Array(2).fill({ status: 500, reply: 'no', delivered: false }),
  });
  expect(JSON.stringify([shown, await hub.get('/v1/status'), hub.logs])).not.toContain('hush');
  expect((await hub.get('/v1/status')).problems).toEqual(['erp has dead letters: 1.']);
});

test('a destination that leaves the config keeps its messages in view, and sends them when it is back', async () => {
  const { hub, listener } = await withDeadLetter();
  await hub.restart(orders('', { destinations: {}, rules: {} }));
  expect(await hub.destination()).toMatchObject({ state: 'removed', dead: 1, held: 2 });
  await hub.post('/v1/messages/requeue', { destination: 'erp' });
  await hub.restart(orders(listener.url));
  await hub.idle();
  expect(listener.values('Name')).toEqual(['one', 'two', 'three']);
});

test('pending messages can be listed a page at a time and discarded, and are then never sent', async () => {
  const listener = await startListener();
  const hub = await startTestHub(orders(listener.url));
  await hub.publish(version('first', 'sent'));
  await hub.idle();
  await hub.post('/v1/destinations/erp/pause');
  await hub.process(Array.from({ length: 4500 }, (_, n) => version(`r${n}`, 'x')));

  const listed: string[] = [];
  for (let page = { next: '' }; page.next !== null; ) {
    page = await hub.get(`/v1/messages?state=pending&limit=1000&after=${page.next}`);
    expect(page).toMatchObject({ total: 4500 });
    listed.push(...page.messages.map(({ record }) => record));
  }
  expect(listed).toEqual(Array.from({ length: 4500 }, (_, n) => `r${n}`));

  expect(await hub.post('/v1/messages/discard', { record: 'r7' })).toEqual({ count: 1 });
  expect(await hub.post('/v1/messages/discard', { state: 'pending' })).toEqual({ count: 4499 });
  await hub.publish(version('last', 'sent'));
  await hub.post('/v1/destinations/erp/resume');
  await hub.idle();
  expect(listener.values('Id')).toEqual(['first', 'last']);
  expect((await hub.get('/v1/messages?state=discarded')).total).toBe(4500);
  expect((await hub.messages('state=delivered')).map(({ record }) => record)).toEqual(['first', 'last']);
});

test('discarding all that is held lets none slip out between chunks', async () => {
  const listener = await startListener();
  const hub = await startTestHub(orders(listener.url));
  const duplicate = (n: number) => ({ id: `r${n % 2100}`, fields: { Name: `v${n}`, OrderNumber__c: 'X' } });
  await hub.process([
    { id: 'owner', fields: { Name: 'x', OrderNumber__c: 'X' } },
    ...Array.from({ length: 4200 }, (_, n) => duplicate(n)),
  ]);
  const later = await hub.get('/v1/messages?record=r0');
  await hub.post('/v1/messages/release', { ids: [later.messages[1].id] });
  expect(await hub.post('/v1/messages/discard', { state: 'held' })).toEqual({ count: 4200 });
  await hub.idle();
  expect(listener.values('Id')).toEqual(['owner']);
});

test('a careless or mistaken call changes nothing, and says why', async () => {
  const { hub } = await withDeadLetter();
  const refusals: [string, string, unknown, number, RegExp][] = [
    ['POST', '/v1/messages/discard', {}, 400, /Say what to discard/],
    ['POST', '/v1/messages/discard', { destinaton: 'erp', state: 'dead' }, 400, /destinaton/],
    ['POST', '/v1/messages/discard', { state: 'dead', record: '' }, 400, /record/],
    ['POST', '/v1/messages/discard', { ids: ['nonsense'] }, 400, /not a message ID/],
    ['POST', '/v1/messages/requeue', { state: 'held' }, 400, /takes dead messages/],
    ['POST', '/v1/messages/requeue', { destination: 'erpp' }, 404, /Did you mean erp/],
    ['POST', '/v1/messages/requeue', '[', 400, /not JSON/],
    ['GET', '/v1/messages?state=gone', undefined, 400, /state/],
    ['GET', '/v1/messages?record=%00', undefined, 400, /control/],
    ['GET', '/v1/messages/%E0', undefined, 400, /escape/],
    ['GET', '/v1/messages/04l000000000001AAA', undefined, 404, /no message/],
  ];
  for (const [method, path, body, status, cause] of refusals) {
    expect((await hub.request(method, path, body)).json).toMatchObject({
      status,
      detail: expect.stringMatching(cause),
    });
  }
  expect(await hub.post('/v1/messages/discard', { ids: [] })).toEqual({ count: 0 });
  expect(await hub.destination()).toMatchObject({ dead: 1, held: 2 });
});
