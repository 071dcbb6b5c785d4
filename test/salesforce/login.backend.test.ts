import jsforce from 'jsforce';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Gate } from '../../src/access/gate.ts';
import { DAY, HOUR } from '../../src/model/duration.ts';
import { Problem } from '../../src/model/problem.ts';
import { mintCallbackSession } from '../../src/salesforce/sessions.ts';
import { migrate } from '../../src/sql/migrate.ts';
import { STORE_MIGRATIONS } from '../../src/store/schema.ts';
import { newSite, orders, SECRETS } from '../support/configs.ts';
import { ManualClock } from '../support/manual-clock.ts';
import { openStoreOf } from '../support/stores.ts';
import { startTestHub } from '../support/test-hub.ts';
import { BayeuxClient } from './bayeux-client.ts';
import { as, EVENT, logIn, REST, range, SETTINGS } from './site.ts';

const FORM = { 'content-type': 'application/x-www-form-urlencoded', authorization: '' };
const CREDENTIALS = { grant_type: 'client_credentials', client_id: 'crm', client_secret: SECRETS.crm };
const PASSWORD = { grant_type: 'password', username: 'crm', password: SECRETS.crm };

const grant = (hub, form, headers = {}) =>
  hub.request('POST', '/services/oauth2/token', String(new URLSearchParams(form)), { ...FORM, ...headers });
const statusWith = async (hub, token) => (await hub.request('GET', `${REST}/limits`, undefined, as(token))).status;
const soap = (hub, xml) => hub.request('POST', '/services/Soap/u/44.0/', xml, { authorization: '' });
const LOGIN = `<Envelope><Body><login><username>crm</username><password>${SECRETS.crm}</password></login></Body></Envelope>`;

test('jsforce logs in by SOAP, by password and by client credentials, as one user', async () => {
  const hub = await startTestHub(SETTINGS);
  const oauth2 = { loginUrl: hub.url, clientId: 'crm', clientSecret: SECRETS.crm };
  const bySoap = await logIn(hub.url, 'crm');
  const byPassword = new jsforce.Connection({ oauth2 });
  await byPassword.login('crm', SECRETS.crm);
  const byCredentials = new jsforce.Connection({ oauth2 });
  await byCredentials.authorize({ grant_type: 'client_credentials' });

  for (const connection of [bySoap, byPassword, byCredentials]) {
    expect(connection.instanceUrl).toBe(hub.url);
    expect(connection.accessToken).toMatch(/^00D000000000001EAA![\w-]+$/);
    expect(await connection.identity()).toMatchObject({
      username: 'crm',
      user_id: bySoap.userInfo?.id,
      organization_id: '00D000000000001EAA',
    });
  }
  const token = byCredentials.accessToken;
  await byCredentials.logout();
  expect(await statusWith(hub, token)).toBe(401);
});

test('a token or a secret works after Bearer, after OAuth and bare, and a token outlives a restart', async () => {
  const hub = await startTestHub(SETTINGS);
  const basic = { authorization: `Basic ${btoa(`crm:${SECRETS.crm.replace('-', '%2D')}`)}` };
  const { access_token } = (await grant(hub, { grant_type: 'client_credentials' }, basic)).json;
  await hub.restart();
  for (const authorization of [access_token, SECRETS.crm].flatMap((token) => [
    `Bearer ${token}`,
    `OAuth ${token}`,
    token,
  ])) {
    const { json } = await hub.request('GET', '/services/oauth2/userinfo', undefined, { authorization });
    expect(json.preferred_username).toBe('crm');
  }
});

test("wrong credentials are refused in each dialect's own words", async () => {
  const hub = await startTestHub(SETTINGS);
  for (const [form, error] of [
    [{ ...CREDENTIALS, client_id: 'erp' }, 'invalid_client'],
    [{ grant_type: 'client_credentials', client_secret: SECRETS.crm }, 'invalid_client'],
    [{ ...PASSWORD, password: 'wrong' }, 'invalid_grant'],
    [{ grant_type: 'refresh_token', refresh_token: SECRETS.crm }, 'invalid_grant'],
    [{ grant_type: 'constructor' }, 'unsupported_grant_type'],
  ]) {
    expect(await grant(hub, form)).toMatchObject({ status: 400, json: { error } });
  }
  await expect(new jsforce.Connection({ loginUrl: hub.url }).login('crm', 'wrong')).rejects.toThrow(/INVALID_LOGIN/);
  expect(await hub.request('GET', `${REST}/limits`, undefined, as('wrong'))).toMatchObject({
    status: 401,
    json: [{ errorCode: 'INVALID_SESSION_ID', message: 'Session expired or invalid' }],
  });
});

test('a token lasts while it is used and two hours more, and a refresh token gives another', async () => {
  const clock = new ManualClock();
  const hub = await startTestHub(SETTINGS, { clock });
  const { access_token, refresh_token } = (await grant(hub, PASSWORD)).json;
  for (let hour = 0; hour < 4; hour++) {
    clock.advance(HOUR);
    expect(await statusWith(hub, access_token)).toBe(200);
  }
  clock.advance(2 * HOUR);
  expect(await statusWith(hub, access_token)).toBe(401);
  expect(await statusWith(hub, refresh_token)).toBe(401);

  const refresh = () => grant(hub, { grant_type: 'refresh_token', refresh_token });
  expect(await statusWith(hub, (await refresh()).json.access_token)).toBe(200);
  clock.advance(30 * DAY);
  expect((await refresh()).json.error).toBe('invalid_grant');
});

test('revoking a refresh token ends the tokens that came with it, and no others', async () => {
  const hub = await startTestHub(SETTINGS);
  const [first, second] = [(await grant(hub, PASSWORD)).json, (await grant(hub, PASSWORD)).json];
  expect(await statusWith(hub, first.access_token)).toBe(200);
  await hub.get(`/services/oauth2/revoke?token=${first.refresh_token}`);
  expect([await statusWith(hub, first.access_token), await statusWith(hub, second.access_token)]).toEqual([401, 200]);
});

test('a client that is removed, or whose secret changes, loses its tokens', async () => {
  const hub = await startTestHub(SETTINGS);
  const connections = await Promise.all((['ops', 'crm', 'erp'] as const).map((name) => logIn(hub.url, name)));
  await hub.restart({ ...SETTINGS, clients: { ops: SETTINGS.clients.ops, crm: { secret: 'another-secret' } } });
  expect(await Promise.all(connections.map(({ accessToken }) => statusWith(hub, accessToken)))).toEqual([
    200, 401, 401,
  ]);
});

test('a client that the gate turns away is told why, and never to log in again', async () => {
  const hub = await startTestHub(SETTINGS);
  const { access_token } = (await grant(hub, CREDENTIALS)).json;
  const admit = vi.spyOn(Gate.prototype, 'admit').mockImplementation(() => {
    throw new Problem('forbidden', 'Not from here.');
  });
  onTestFinished(() => admit.mockRestore());

  expect(await hub.request('GET', `${REST}/limits`, undefined, as(access_token))).toMatchObject({
    status: 403,
    json: [{ errorCode: 'INSUFFICIENT_ACCESS', message: 'Not from here.' }],
  });
  expect(await grant(hub, CREDENTIALS)).toMatchObject({ status: 403, json: { error: 'access_denied' } });
  expect((await soap(hub, LOGIN)).text).toContain('INSUFFICIENT_ACCESS: Not from here.');
});

test.each([
  ['a DTD', `<!DOCTYPE a [<!ENTITY b "c">]>${LOGIN}`, 'no DOCTYPE'],
  ['deep nesting', '<a>'.repeat(100), 'nested more than 32'],
  ['too many elements', `<a>${'<b/>'.repeat(250_000)}</a>`, 'more than 250000'],
  ['no XML', '{}', 'INVALID_XML'],
  ['no call', '<Envelope/>', 'INVALID_XML'],
  ['no session', '<Envelope><Body><query/></Body></Envelope>', 'INVALID_SESSION_ID'],
])('a SOAP request with %s gets a fault', async (_, xml, cause) => {
  const { status, text } = await soap(await startTestHub(SETTINGS), xml);
  expect(status).toBe(500);
  expect(/<faultstring>(.*)<\/faultstring>/.exec(text)?.[1]).toContain(cause);
});

test('a guesser is told to wait, and never to log in again', async () => {
  const hub = await startTestHub(SETTINGS, { clock: new ManualClock() });
  for (const guess of range(1, 20)) expect(await statusWith(hub, `guess-${guess}`)).toBe(401);
  const { status, json, headers } = await hub.request('GET', `${REST}/limits`, undefined, as(SECRETS.crm));
  expect([status, json[0].errorCode, headers.has('retry-after')]).toEqual([429, 'REQUEST_LIMIT_EXCEEDED', true]);
  expect(await grant(hub, CREDENTIALS)).toMatchObject({ status: 429, json: { error: 'rate_limit_exceeded' } });
  expect((await new BayeuxClient(hub).handshake()).ext.sfdc.failureReason).toMatch(/^503::/);
});

test('a callback session names its destination until its time is up, and may neither publish nor subscribe', async () => {
  const [site, clock] = [await newSite(), new ManualClock()];
  const db = openStoreOf(site);
  await migrate(db, STORE_MIGRATIONS, 'store');
  const services = { db, clock, config: { organizationId: '00D000000000001EAA' } };
  const token = await mintCallbackSession(services, { name: 'erp' }, clock.now() + HOUR);
  const settings = orders('http://127.0.0.1:1/', { ...SETTINGS, erp: { callback: { read: ['Opportunity'] } } });
  const hub = await startTestHub(settings, { site, clock });

  expect(await statusWith(hub, token)).toBe(200);
  expect((await hub.request('POST', `${REST}/sobjects/${EVENT}`, { Number__c: 1 }, as(token))).status).toBe(403);
  expect((await new BayeuxClient(hub, token).handshake()).ext.sfdc.failureReason).toMatch(/^403::/);
  clock.advance(HOUR);
  expect(await statusWith(hub, token)).toBe(401);
});
