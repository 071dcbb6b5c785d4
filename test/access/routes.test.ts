import { expect, test } from 'vitest';
import { DAY } from '../../src/model/duration.ts';
import { OPERATIONS } from '../../src/operations/table.ts';
import { orders, SECRETS } from '../support/configs.ts';
import { ManualClock } from '../support/manual-clock.ts';
import { startTestHub } from '../support/test-hub.ts';

const DATA = '/services/data/v66.0';
const SECRET_OF = { other: 'secret-of-a-client-with-no-rights', viewer: 'secret-of-a-client-that-only-reads' };
const record = { attributes: { type: 'Opportunity' }, Name: 'x' };

type Route = [method: string, path: string, body?: unknown];

const HUB_ROUTES: Route[] = [
  ['POST', '/v1/events/Opportunity', []],
  ['GET', '/metrics'],
  ...Object.values(OPERATIONS).map(({ method, path }): Route => {
    const name = path.includes('destinations') ? 'erp' : 'Opportunity';
    return [method, path.replace(/\{\w+\}/g, name), method === 'POST' ? {} : undefined];
  }),
];

const SALESFORCE_ROUTES: Route[] = [
  ['POST', `${DATA}/sobjects/Won__e`, {}],
  ['GET', `${DATA}/sobjects/Won__e/eventSchema`],
  ['GET', `${DATA}/sobjects/Opportunity/describe`],
  ['POST', `${DATA}/sobjects/Opportunity`, { Name: 'x' }],
  ['GET', `${DATA}/sobjects/Opportunity/a`],
  ['PATCH', `${DATA}/sobjects/Opportunity/a`, { Name: 'x' }],
  ['DELETE', `${DATA}/sobjects/Opportunity/a`],
  ['PATCH', `${DATA}/sobjects/Opportunity/OrderNumber__c/SO-1`, { Name: 'x' }],
  ['GET', `${DATA}/query?q=SELECT+Name+FROM+Opportunity`],
  ['POST', `${DATA}/composite/sobjects`, { records: [record] }],
  [
    'POST',
    `${DATA}/composite`,
    { compositeRequest: [{ method: 'GET', url: `${DATA}/sobjects/Opportunity/a`, referenceId: 'a' }] },
  ],
];

async function start() {
  const clock = new ManualClock();
  const settings = orders('http://127.0.0.1:9/', { events: { Won__e: { fields: {} } }, rules: {} });
  const clients = {
    ...settings.clients,
    other: { secret: SECRET_OF.other },
    viewer: { secret: SECRET_OF.viewer, readOnly: true },
  };
  const hub = await startTestHub({ ...settings, clients }, { clock });
  await hub.process({ id: 'a', fields: { Name: 'confidential', OrderNumber__c: 'SO-1' } });
  const answers = (routes: Route[], token: string) =>
    Promise.all(
      routes.map(async ([method, path, body]) => {
        const { status, text } = await hub.request(method, path, body, { authorization: token && `Bearer ${token}` });
        return { route: `${method} ${path}`, status, text };
      }),
    );
  return { clock, hub, answers };
}

test('every route refuses a call with no token, or an expired one', async () => {
  const { clock, hub, answers } = await start();
  const form = `grant_type=client_credentials&client_id=ops&client_secret=${SECRETS.ops}`;
  const login = await hub.request('POST', '/services/oauth2/token', form, {
    authorization: '',
    'content-type': 'application/x-www-form-urlencoded',
  });
  const open: Route[] = [
    ['GET', `${DATA}/sobjects`],
    ['GET', `${DATA}/limits`],
  ];
  expect(await answers(open, login.json.access_token)).toMatchObject([{ status: 200 }, { status: 200 }]);
  clock.advance(DAY);

  for (const token of ['', login.json.access_token]) {
    const all = await answers([...HUB_ROUTES, ...SALESFORCE_ROUTES, ...open], token);
    expect(all.filter(({ status }) => status !== 401)).toEqual([]);
    const handshake = [{ channel: '/meta/handshake', version: '1.0', supportedConnectionTypes: ['long-polling'] }];
    expect((await answers([['POST', '/cometd/66.0', handshake]], token))[0].text).toContain('Handshake denied');
  }
});

test("no route reads or changes anything for another client's token", async () => {
  const { hub, answers } = await start();
  expect((await answers(HUB_ROUTES, SECRET_OF.other)).filter(({ status }) => status !== 403)).toEqual([]);
  const refusals = await answers(SALESFORCE_ROUTES, SECRET_OF.other);
  expect(
    refusals.filter(
      ({ status, text }) => status === 401 || !/errorCode|statusCode/.test(text) || text.includes('confidential'),
    ),
  ).toEqual([]);
  expect((await hub.get('/v1/status')).channels.map(({ replayId }) => replayId)).toEqual([1, 0, 0]);
});

test('a read-only client may call every GET and no POST', async () => {
  const { answers } = await start();
  const all = await answers(HUB_ROUTES, SECRET_OF.viewer);
  expect(all.filter(({ route, status }) => route.startsWith('POST') !== (status === 403))).toEqual([]);
});

test('every admin action is recorded with who, what and when', async () => {
  const { clock, hub } = await start();
  await hub.post('/v1/destinations/erp/pause');
  await hub.post('/v1/messages/requeue', { destination: 'erp' });
  await hub.request('POST', '/v1/messages/discard', {});
  const common = { client: 'ops', address: '127.0.0.1', at: new Date(clock.now()).toISOString() };
  expect((await hub.get('/v1/actions')).actions).toMatchObject([
    { ...common, action: 'discardMessages', outcome: expect.stringMatching(/^refused: Say what/) },
    {
      ...common,
      action: 'requeueMessages',
      input: expect.stringContaining('"destination":"erp"'),
      outcome: 'done, count 0',
    },
    { ...common, action: 'pauseDestination', input: '{"name":"erp"}' },
  ]);
});
