import { expect, onTestFinished, test, vi } from 'vitest';
import { HOUR, SECOND } from '../../src/model/duration.ts';
import { Problem } from '../../src/model/problem.ts';
import { Sessions } from '../../src/salesforce/sessions.ts';
import { Stream } from '../../src/subscriber/stream.ts';
import { SECRETS } from '../support/configs.ts';
import { eventually } from '../support/eventually.ts';
import { ManualClock } from '../support/manual-clock.ts';
import { startTestHub } from '../support/test-hub.ts';
import { BayeuxClient, connected, replayIdsOf, subscribed } from './bayeux-client.ts';
import { CHANGES, EVENT, EVENTS, invalidReplayId, logIn, numbered, range, SETTINGS, SHARED } from './site.ts';

const subscribers = async (hub) => (await hub.get('/v1/status')).subscribers;

/** Starts a connect, and gives it once the hub holds it: a second connect lets the first go, whichever came first. */
async function held(client: BayeuxClient) {
  const polls = [client.poll(), client.poll()];
  const first = await Promise.race(polls.map((poll, index) => poll.then(() => index)));
  return { answer: polls[1 - first] };
}

test("a platform event has Salesforce's shape, with every digit of a long number", async () => {
  const hub = await startTestHub(SETTINGS);
  const client = await subscribed(hub, EVENTS);
  const [{ eventId }] = await hub.publish('{"fields": {"Number__c": 9007199254740993}}', EVENT);
  const connect = { channel: '/meta/connect', clientId: client.clientId, id: 7 };
  const { text, json } = await hub.request('POST', '/cometd/45.0/connect', [connect], { authorization: SECRETS.erp });

  expect(text).toContain('"Number__c":9007199254740993');
  expect(json).toEqual([
    {
      channel: EVENTS,
      data: {
        schema: expect.stringMatching(/^[\w-]{22}$/),
        payload: {
          CreatedDate: expect.stringMatching(/^\d{4}-.*\.\d{3}Z$/),
          CreatedById: expect.stringMatching(/^005\w{15}$/),
          Number__c: expect.any(Number),
          Note__c: null,
        },
        event: { replayId: 1, EventUuid: eventId, EventApiName: EVENT },
      },
    },
    { ...connect, successful: true, advice: { reconnect: 'retry', interval: 0, timeout: 110_000 } },
  ]);
  expect(await hub.get(`/services/data/v66.0/event/eventSchema/${json[0].data.schema}`)).toMatchObject({ name: EVENT });
});

test('a replay starts at the oldest event, after a given one, or with the next', async () => {
  const hub = await startTestHub(SETTINGS);
  await hub.publish(numbered(1, 3), EVENT);
  const starts = [-2, 0, 2, '2', 3, -1, null, undefined];
  const clients = await Promise.all(starts.map((start) => subscribed(hub, EVENTS, start)));
  await hub.process(numbered(4, 4), EVENT);
  const expected = [range(1, 4), range(1, 4), [3, 4], [3, 4], [4], [4], [4], [4]];
  for (const [index, client] of clients.entries()) {
    expect(replayIdsOf(await client.take(expected[index].length))).toEqual(expected[index]);
  }
});

test('change events carry what changed, and nothing comes of a snapshot, a repeat or a change to nothing', async () => {
  const hub = await startTestHub(SETTINGS);
  const created = { id: 'a', eventId: 'first', fields: { Name: 'Ünï', Amount: 5, StageName: null } };
  await hub.process([
    created,
    created,
    { id: 'b', change: 'snapshot', fields: { Name: 'Loaded' } },
    { id: 'a', fields: { Name: 'Ünï', StageName: 'Won' } },
    { id: 'a', change: 'update', fields: { StageName: 'Won' } },
    { id: 'a', change: 'delete' },
    { id: 'a', change: 'undelete' },
  ]);
  const events = await (await subscribed(hub, CHANGES, -2)).take(4);

  const header = (changeType, changedFields = []) => expect.objectContaining({ changeType, changedFields });
  expect(replayIdsOf(events)).toEqual([1, 4, 6, 7]);
  expect(events.map(({ data }) => data.payload)).toEqual([
    { ChangeEventHeader: header('CREATE'), Name: 'Ünï', Amount: 5 },
    { ChangeEventHeader: header('UPDATE', ['StageName', 'Amount']), StageName: 'Won', Amount: null },
    { ChangeEventHeader: header('DELETE') },
    { ChangeEventHeader: header('UNDELETE'), Name: 'Ünï', StageName: 'Won' },
  ]);
  expect(events[0].data.payload.ChangeEventHeader).toMatchObject({
    entityName: 'Opportunity',
    recordIds: ['a'],
    changeOrigin: 'com/salesforce/api/rest/66.0;client=ops',
    commitTimestamp: expect.any(Number),
  });
});

test("a refused subscribe says why in Salesforce's words", async () => {
  const hub = await startTestHub(SETTINGS);
  const client = await connected(hub);
  for (const [channel, replayId, error] of [
    [EVENTS, 5, invalidReplayId(5)],
    [EVENTS, -3, invalidReplayId(-3)],
    [SHARED, 1, invalidReplayId(1)],
    ['/data/Employee__ChangeEvent', -1, '403::Restricted channel'],
    [
      '/event/order_event__e',
      -1,
      '400::The channel you requested to subscribe to does not exist {/event/order_event__e}',
    ],
    ['/event/*', -1, '400::The channel you requested to subscribe to does not exist {/event/*}'],
    ['event', -1, "400::Channel subscriptions must start with a leading '/'"],
    ['', -1, '400::Channel name not specified'],
  ]) {
    expect(await client.subscribe(channel, replayId)).toMatchObject({
      successful: false,
      subscription: channel,
      error,
    });
  }
  const [unmapped, published] = await client.send(
    { channel: '/meta/subscribe', subscription: EVENTS, ext: { replay: {} } },
    { channel: EVENTS, data: {} },
  );
  expect(unmapped.error).toContain(`channel {${EVENTS}} wasn't found using the provided replay ID map {{}}. Ensure`);
  expect(published).toMatchObject({ successful: false, error: expect.stringMatching(/^403::/) });
  expect((await (await connected(hub, SECRETS.crm)).subscribe(SHARED)).error).toBe('403::Restricted channel');
  expect(await subscribers(hub)).toEqual([]);
});

test('a request needs a good token, its own session, a version and a small body', async () => {
  const hub = await startTestHub(SETTINGS);
  for (const [token, failureReason] of [
    ['', '401::Request requires authentication'],
    ['wrong', '401::Authentication invalid'],
  ]) {
    expect(await new BayeuxClient(hub, token).handshake()).toMatchObject({
      error: '403::Handshake denied',
      advice: { reconnect: 'none' },
      ext: { sfdc: { failureReason } },
    });
  }
  const { clientId } = await connected(hub);
  expect((await new BayeuxClient(hub, SECRETS.crm).poll({ clientId, id: 3 })).reply).toEqual({
    channel: '/meta/connect',
    id: 3,
    successful: false,
    error: '403::Unknown client',
    advice: { reconnect: 'handshake', interval: 0 },
  });
  const handshake = { channel: '/meta/handshake', supportedConnectionTypes: ['websocket'] };
  expect((await hub.request('POST', '/cometd/66.0', handshake)).text).toContain(
    '400::Invalid connection type {websocket}',
  );
  expect((await hub.request('POST', '/cometd', handshake)).text).toContain('400::API version in the URI is mandatory');
  expect((await hub.request('POST', '/cometd/66.0', ' '.repeat(32_769))).status).toBe(413);
  expect((await hub.request('POST', '/cometd/66.0', '[')).status).toBe(400);
});

test('a long replay comes in order in replies under 1 MiB, and starves no other channel', async () => {
  const hub = await startTestHub(SETTINGS);
  await hub.process(numbered(1, 600, 'é'.repeat(5000)), EVENT);
  await hub.process({ fields: { Name: 'Small' } });
  const client = await subscribed(hub, EVENTS, -2);
  await client.subscribe(CHANGES, -2);
  const events = [];
  while (events.length < 601) {
    const answer = await client.poll();
    expect(Buffer.byteLength(JSON.stringify(answer))).toBeLessThan(2 ** 20);
    events.push(...answer.events);
  }
  expect(replayIdsOf(events.filter(({ channel }) => channel === EVENTS))).toEqual(range(1, 600));
  expect(events.findIndex(({ channel }) => channel === CHANGES)).toBeLessThan(300);
});

test('subscribers share one read of the log, and need none for what their node has just taken', async () => {
  const hub = await startTestHub(SETTINGS);
  await hub.process(numbered(1, 5), EVENT);
  const clients = await Promise.all(range(1, 10).map(() => subscribed(hub, EVENTS, -2)));
  const read = vi.spyOn(Stream.prototype, 'read');
  onTestFinished(() => read.mockRestore());
  const allTake = async (replayIds: number[]) => {
    const taken = await Promise.all(clients.map((client) => client.take(replayIds.length)));
    for (const events of taken) expect(replayIdsOf(events)).toEqual(replayIds);
  };
  await allTake(range(1, 5));
  expect(read).toHaveBeenCalledTimes(1);
  await hub.process(numbered(6, 10), EVENT);
  read.mockClear();
  await allTake(range(6, 10));
  expect(read).not.toHaveBeenCalled();
});

test.each([
  ['under the same ID, as faye does', { id: 'lost' }],
  ["without waiting, as CometD's clients do", { advice: { timeout: 0 } }],
])('events in an answer that was lost come again when the client retries %s', async (_, retry) => {
  const hub = await startTestHub(SETTINGS);
  const client = await subscribed(hub, EVENTS);
  await hub.process(numbered(1, 1), EVENT);
  await client.take(1);
  await hub.process(numbered(2, 3), EVENT);
  expect((await client.poll({ id: 'lost' })).events).toHaveLength(2);
  const { events } = await client.poll(retry);
  expect(replayIdsOf(events.length > 0 ? events : await client.take(2))).toEqual([2, 3]);
});

test('a client that always sends one ID and never waits gets each event once', async () => {
  const hub = await startTestHub(SETTINGS);
  await hub.process(numbered(1, 2), EVENT);
  const client = new BayeuxClient(hub);
  await client.handshake();
  await client.subscribe(EVENTS, -2);
  const events = [];
  for (const _ of range(1, 4)) events.push(...(await client.poll({ id: '1', advice: { timeout: 0 } })).events);
  expect(replayIdsOf(events)).toEqual([1, 2]);
});

test('status shows how far behind a subscriber is, until it has stayed away for 40 seconds', async () => {
  const clock = new ManualClock();
  const hub = await startTestHub(SETTINGS, { clock });
  const client = await subscribed(hub, EVENTS);
  await hub.process(numbered(1, 7), EVENT);
  expect(await subscribers(hub)).toMatchObject([{ client: 'erp', channel: EVENTS, replayId: 0, lag: 7 }]);
  await client.take(7);
  expect(await subscribers(hub)).toMatchObject([{ replayId: 7, lag: 0 }]);

  const { answer } = await held(client);
  clock.advance(110 * SECOND);
  expect(await answer).toMatchObject({ events: [], reply: { successful: true } });
  clock.advance(40 * SECOND);
  expect(await subscribers(hub)).toEqual([]);
  expect((await client.poll()).reply.error).toBe('403::Unknown client');
});

test.each([CHANGES, SHARED])('a subscriber to %s that retention overtakes is told so', async (channel) => {
  const clock = new ManualClock();
  const hub = await startTestHub({ ...SETTINGS, retention: { events: '10s' } }, { clock });
  const change = (Name) => hub.process({ fields: { Name } });
  await change('one');
  const [slow, fromOldest] = [await subscribed(hub, channel, 1), await subscribed(hub, channel, -2)];
  await change('two');
  clock.advance(9 * SECOND);
  await change('three');
  const late = await connected(hub);
  await eventually(async () => {
    clock.advance(0.01 * SECOND);
    if ((await hub.request('GET', '/v1/events/Opportunity?after=1')).status === 200) clock.advance(0.1 * SECOND);
    expect((await late.subscribe(channel, 1)).error).toBe(invalidReplayId(1));
  });

  expect((await slow.poll()).reply).toMatchObject({ error: invalidReplayId(1), advice: { reconnect: 'none' } });
  expect(hub.logs.map(({ msg }) => msg).join()).toContain('The CometD client erp may have missed events');
  expect(replayIdsOf(await fromOldest.take(1))).toEqual([3]);
  expect(replayIdsOf(await (await subscribed(hub, channel, 2)).take(1))).toEqual([3]);
});

test('a connect that is held ends when its token is revoked', async () => {
  const hub = await startTestHub(SETTINGS);
  const connection = await logIn(hub.url, 'erp');
  const token = connection.accessToken as string;
  const { answer } = await held(await subscribed(hub, EVENTS, -1, token));
  await hub.get(`/services/oauth2/revoke?token=${token}`);
  expect((await answer).reply).toMatchObject({ error: '401::Authentication invalid', advice: { reconnect: 'none' } });
  expect(await subscribers(hub)).toEqual([]);
});

test('polling keeps a token from expiring', async () => {
  const clock = new ManualClock();
  const hub = await startTestHub(SETTINGS, { clock });
  const client = await subscribed(hub, EVENTS, -1, (await logIn(hub.url, 'erp')).accessToken as string);
  for (let time = 0; time < 2.1 * HOUR; time += 140 * SECOND) {
    const { answer } = await held(client);
    clock.advance(140 * SECOND);
    expect((await answer).reply.successful).toBe(true);
  }
});

test('subscriptions outlive a reload and get new fields, unless their client or their right has gone', async () => {
  const readers = { kept: [EVENT], narrowed: [EVENT], removed: [EVENT] };
  const settings = (rights, fields) => ({
    ...SETTINGS,
    events: { [EVENT]: { fields } },
    clients: {
      ops: SETTINGS.clients.ops,
      ...Object.fromEntries(Object.entries(rights).map(([name, subscribe]) => [name, { secret: name, subscribe }])),
    },
  });
  const hub = await startTestHub(settings(readers, { Old__c: 'text' }));
  const [kept, narrowed, removed] = await Promise.all(
    Object.keys(readers).map(async (name) => held(await subscribed(hub, EVENTS, -1, name))),
  );
  await hub.reload(settings({ kept: [EVENT], narrowed: [] }, { New__c: 'text' }));
  await hub.publish({ fields: { New__c: 'here' } }, EVENT);

  expect((await kept.answer).events).toMatchObject([{ data: { payload: { New__c: 'here' } } }]);
  expect(await narrowed.answer).toMatchObject({ events: [], reply: { error: '403::Restricted channel' } });
  expect(await removed.answer).toMatchObject({ events: [], reply: { error: '401::Authentication invalid' } });
});

test('a hub that stops tells the clients that it holds to handshake again', async () => {
  const hub = await startTestHub(SETTINGS);
  const { answer } = await held(await subscribed(hub, EVENTS));
  await hub.stop();
  expect((await answer).reply).toMatchObject({ error: '403::Unknown client', advice: { reconnect: 'handshake' } });
});

test('the shared channel has every change once, under rising IDs that resume, and only what a client may read', async () => {
  const hub = await startTestHub(SETTINGS);
  const live = await subscribed(hub, SHARED, -1, SECRETS.ops);
  const heard = live.take(240);
  const publishTo = async (object, padding) => {
    for (const batch of range(0, 11)) {
      const changes = range(1, 10).map((n) => ({ id: `${batch * 10 + n}`, fields: { Name: 'x'.repeat(padding) } }));
      await hub.process(changes, object);
    }
  };
  await Promise.all([publishTo('Opportunity', 20_000), publishTo('Employee__c', 1)]);
  const all = await heard;
  const idsOf = (events, object) =>
    events
      .map(({ data }) => data.payload.ChangeEventHeader)
      .filter(({ entityName }) => entityName === object)
      .map(({ recordIds }) => Number(recordIds[0]));

  expect(replayIdsOf(all)).toEqual(range(1, 240));
  for (const object of ['Opportunity', 'Employee__c']) expect(idsOf(all, object)).toEqual(range(1, 120));
  await hub.restart();
  expect(await (await subscribed(hub, SHARED, 55, SECRETS.ops)).take(185)).toEqual(all.slice(55));
  expect(await (await subscribed(hub, SHARED, -2)).take(120)).toEqual(
    all.filter(({ data }) => data.payload.ChangeEventHeader.entityName === 'Opportunity'),
  );
});

test.each([
  ['the log', Stream.prototype, 'verify'],
  ['the store of tokens', Sessions.prototype, 'callerOf'],
])(
  'when %s fails, a connect is to be tried again, and a subscribe leads to a new handshake',
  async (_, part, method) => {
    const hub = await startTestHub(SETTINGS);
    const client = await subscribed(hub, EVENTS);
    await hub.process(numbered(1, 1), EVENT);
    const duringFailure = async (call) => {
      const failing = vi.spyOn(part, method).mockRejectedValue(new Problem('unavailable', 'It is down.'));
      return call().finally(() => failing.mockRestore());
    };
    const busy = { successful: false, error: expect.stringMatching(/^503::Server is too busy/) };

    expect((await duringFailure(() => client.poll())).reply).toMatchObject({ ...busy, advice: { reconnect: 'retry' } });
    expect(replayIdsOf(await client.take(1))).toEqual([1]);
    expect(await duringFailure(() => client.subscribe(CHANGES))).toMatchObject(busy);
    expect((await client.poll()).reply.advice.reconnect).toBe('handshake');
  },
);
