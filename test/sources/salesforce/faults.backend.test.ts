import { expect, test } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import { recordId } from '../../support/scripted-org.ts';
import { CHANNEL, startCrm } from './crm.ts';

const refusing =
  (error, more = {}) =>
  (response, messages) =>
    response.send(messages.map(({ channel, id }) => ({ channel, id, successful: false, error, ...more })));
const denying = (error, failureReason) =>
  refusing(error, { advice: { reconnect: 'none' }, ext: { sfdc: { failureReason } } });
const HANDSHAKE = { advice: { reconnect: 'handshake', interval: 0 } };

/** Each gives the script that it has set, if any. */
const onPoll = (answer) => (org) => org.misbehave('/meta/connect', answer);
const afterDrop = (text, answer) => (org) => {
  org.sessions.clear();
  org.misbehave('/meta/connect', refusing('403::Unknown client', HANDSHAKE));
  return org.misbehave(text, answer, 2);
};
const revoking = (answer) => (org) => {
  org.tokens.clear();
  return org.misbehave('/meta/connect', answer);
};

const FAULTS = {
  'forgets the session': onPoll(refusing('403::Unknown client', HANDSHAKE)),
  'forgets the session, with code 402': onPoll(refusing('402::Unknown client', HANDSHAKE)),
  'forgets the session, and names no channel or id': onPoll((response) =>
    response.send([{ successful: false, error: '403::Unknown client', ...HANDSHAKE }]),
  ),
  'revokes the token': revoking(refusing('401::Authentication invalid', { advice: { reconnect: 'none' } })),
  'revokes the token after a bare disconnect': revoking((response, [{ channel, id }]) =>
    response.send([
      { channel: '/meta/disconnect' },
      { channel, id, successful: false, error: '401::Authentication invalid' },
    ]),
  ),
  "revokes the token with REST's 401": revoking((response) =>
    response.send([{ errorCode: 'INVALID_SESSION_ID', message: 'Session expired or invalid' }], 401),
  ),
  'revokes the token between sessions': revoking((response) => response.destroy()),
  'disconnects unasked': onPoll((response) => response.send([{ channel: '/meta/disconnect' }])),
  'advises never to reconnect': onPoll((response, [{ channel, id }]) =>
    response.send([{ channel, id, successful: true, advice: { reconnect: 'none' } }]),
  ),
  'advises to wait, as for several clients': onPoll((response, [{ channel, id }]) =>
    response.send([{ channel, id, successful: true, advice: { 'multiple-clients': true, interval: 200 } }]),
  ),
  'never answers a poll': onPoll(() => {}),
  'cuts a reply short': onPoll((response) => response.write('[{"channel":', () => response.destroy())),
  'leaves the poll out of its reply': onPoll((response) => response.send([])),
  "answers with a proxy's page": onPoll((response) => response.writeHead(502).end('<html>Bad Gateway</html>')),
  'answers 413': onPoll((response) => response.writeHead(413).end('Maximum Request Size Exceeded')),
  'has used up the daily events': onPoll(refusing('403::Organization total events daily limit exceeded')),
  'is too busy to shake hands': afterDrop(
    '/meta/handshake',
    denying('401::Authentication invalid', '503::Server is too busy.  Please try your request again later.'),
  ),
  'has too many clients': afterDrop(
    '/meta/handshake',
    denying('403::Handshake denied', '403::Organization concurrent user limit exceeded'),
  ),
  'refuses to subscribe again, and goes on polling': afterDrop('/meta/subscribe', (response, messages) =>
    response.send(
      messages.map(({ channel, id }) => ({
        channel,
        id,
        successful: channel === '/meta/connect',
        error: '403::Restricted channel',
      })),
    ),
  ),
};

test('nothing is missed or doubled, whatever the org does to the subscription', async () => {
  const crm = await startCrm({ before: (org) => Object.assign(org, { hold: 200 }) });
  const { org } = crm;
  const expected = [];
  const create = (Name) => org.change('CREATE', recordId(expected.push(Name)), { Name });
  await crm.reach(create('first'));

  for (const [fault, arrange] of Object.entries(FAULTS)) {
    const script = arrange(org);
    await eventually(() => expect(script.times, fault).toBe(0));
    await crm.reach(create(fault));
    expect(crm.listener.values('Name'), fault).toEqual(expected);
  }

  expect(org.logins).toBe(1 + Object.keys(FAULTS).filter((fault) => fault.startsWith('revokes')).length);
  expect(org.subscribes.slice(1).every((from) => from > 0)).toBe(true);
  expect(org.requests.filter(({ headers }) => headers.upgrade)).toEqual([]);
  expect(await crm.status()).toMatchObject({ state: 'reading', taken: expected.length });
  expect(await crm.alerts()).toEqual([]);
});

test('a lasting refusal shows in status, while the other channels go on, and clears by itself', async () => {
  const refusal = '403::User not allowed to subscribe CDC without View All Data permissions';
  let script = { times: 0 };
  const crm = await startCrm({
    events: { Order__e: { fields: { Number__c: 'text' } } },
    source: { channels: [CHANNEL, '/event/Order__e'] },
    before(org) {
      org.objects.Order__e = { Number__c: 'string' };
      script = org.misbehave(CHANNEL, refusing(refusal), Number.POSITIVE_INFINITY);
    },
  });
  const failing = () => eventually(async () => expect((await crm.status()).fault).toContain(refusal));
  await failing();
  await crm.reach(crm.org.platformEvent('Order__e', { Number__c: 'SO-1' }), '/event/Order__e');
  await failing();

  script.times = 0;
  await crm.reach(crm.org.change('CREATE', recordId(1), { Name: 'Acme' }));
  expect((await crm.status()).state).toBe('reading');
});

test('a refused login shows in status, without the secret', async () => {
  const crm = await startCrm({ source: { clientSecret: 'a-mistaken-secret' } });
  await eventually(async () => expect((await crm.status()).fault).toContain('invalid_client'));
  expect(JSON.stringify([await crm.status(), crm.hub.logs])).not.toContain('a-mistaken-secret');
});

test('a refused replay ID raises one alert, and what changed meanwhile is fetched and fires rules', async () => {
  const crm = await startCrm();
  const { org, hub } = crm;
  const old = '2020-01-01T00:00:00.000+0000';
  org.write(recordId(9), { Name: 'untouched', SystemModstamp: old });
  org.change('CREATE', recordId(1), { Name: 'known' });
  org.change('CREATE', recordId(2), { Name: 'unchanged' });
  await crm.reach(org.change('CREATE', recordId(3), { Name: 'to be deleted' }));
  await hub.stop();

  org.change('UPDATE', recordId(1), { Name: 'changed unseen' });
  org.change('DELETE', recordId(3));
  org.change('CREATE', recordId(4), { Name: 'created unseen' });
  org.purge();
  const last = org.change('CREATE', recordId(5), { Name: 'retained' });
  await hub.restart();
  await crm.reach(last);
  await crm.loaded();

  expect(crm.listener.values('Name').slice(3).sort()).toEqual(['changed unseen', 'created unseen', 'retained']);
  expect((await hub.get('/v1/events/Opportunity')).events).toContainEqual(
    expect.objectContaining({ change: 'delete', id: recordId(3) }),
  );
  expect((await hub.get('/v1/sources/crm/loads/Opportunity')).rows).toBe(5);
  await hub.restart();
  await crm.reach(org.change('UPDATE', recordId(5), { Name: 'later' }));
  expect(await crm.alerts()).toEqual([expect.stringMatching(/may be missing: the server no longer has replay ID \d+/)]);
});

test('events that are read again have no second effect, even those that needed a fetch', async () => {
  const crm = await startCrm({ before: (org) => org.write(recordId(2), { Name: 'old', Amount: 1 }) });
  const { org } = crm;
  org.change('CREATE', recordId(1), { Name: 'first' });
  org.change('UPDATE', recordId(1), { Name: 'second' });
  org.change('UPDATE', recordId(2), { Amount: 2 });
  org.announce('GAP_UPDATE', recordId(2));
  await crm.reach(org.change('UPDATE', recordId(1), { Name: 'third' }));
  await crm.reach(org.change('UPDATE', recordId(2), { Amount: 3 }));
  const before = crm.sent();

  // An org that has moved refuses a replay ID, and may still have the events.
  await crm.hub.stop();
  org.misbehave(
    '/meta/subscribe',
    refusing('400::The replayId {1} you provided was invalid. Please provide a valid ID'),
  );
  await crm.hub.restart();
  await crm.reach(org.change('CREATE', recordId(3), { Name: 'new' }));
  await crm.loaded();

  expect(org.subscribes.at(-1)).toBe(-2);
  expect(crm.sent()).toEqual([...before, { Id: recordId(3), Name: 'new' }]);
  expect((await crm.hub.get('/v1/events/Opportunity/set-aside')).total).toBe(0);
});

test('while a fetch fails the source waits, takes no more than one reply ahead, and keeps its place', async () => {
  const limit = [{ errorCode: 'REQUEST_LIMIT_EXCEEDED', message: 'TotalRequests Limit exceeded.' }];
  let script = { times: 0 };
  let last = 0;
  const crm = await startCrm({
    before(org) {
      org.batchSize = 5;
      script = org.misbehave('/queryAll', (response) => response.send(limit, 403), 1000);
      org.write(recordId(1), { Name: 'Acme' });
      for (let Amount = 1; Amount <= 100; Amount++) last = org.change('UPDATE', recordId(1), { Amount });
    },
  });
  await eventually(() => expect(script.times).toBeLessThan(998));
  expect(await crm.status()).toMatchObject({ fault: expect.stringContaining('REQUEST_LIMIT_EXCEEDED'), positions: [] });
  expect(crm.org.delivered).toBe(10);

  script.times = 0;
  await crm.reach(last);
  expect(crm.listener.values('Amount')).toEqual(Array.from({ length: 100 }, (_, index) => `${index + 1}.0`));
  expect(crm.org.delivered).toBe(100);
});
