import { expect, test } from 'vitest';
import { CONSOLE_HEADER, SCREEN_PATHS, SESSION_PATH } from '../../src/console/protocol.ts';
import { HOUR } from '../../src/model/duration.ts';
import { orders, SECRETS } from '../support/configs.ts';
import { ManualClock } from '../support/manual-clock.ts';
import { startTestHub } from '../support/test-hub.ts';
import { VIEWER, withViewer } from './trouble.ts';

const SETTINGS = withViewer(orders('http://127.0.0.1:9/'));
const PAUSE = '/v1/destinations/erp/pause';
const OWN = { [CONSOLE_HEADER]: '1' };

async function signIn(hub: { url: string }, secret = SECRETS.ops, headers: object = OWN) {
  const response = await fetch(hub.url + SESSION_PATH, { method: 'POST', body: secret, headers });
  const [setCookie = ''] = response.headers.getSetCookie();
  const [cookie] = setCookie.split(';');
  const statusOf = async (method: string, path: string, more: object = OWN) =>
    (await fetch(hub.url + path, { method, headers: { cookie: `other=1; ${cookie}`, ...more } })).status;
  return { status: response.status, setCookie, token: cookie.replace('postrider=', ''), statusOf };
}

test('the cookie is out of reach of scripts and other sites, and Secure when the page came over TLS', async () => {
  const hub = await startTestHub(SETTINGS);
  expect((await signIn(hub)).setCookie).toMatch(/^postrider=[^;]{43,}; Path=\/; HttpOnly; SameSite=Strict$/);
  expect((await signIn(hub, SECRETS.ops, { ...OWN, origin: 'https://hub.test' })).setCookie).toContain('; Secure');
});

test('only admins and read-only clients sign in, and only admins act', async () => {
  const hub = await startTestHub(SETTINGS);
  expect(await signIn(hub, 'wrong')).toMatchObject({ status: 401, setCookie: '' });
  expect(await signIn(hub, SECRETS.crm)).toMatchObject({ status: 403, setCookie: '' });
  const viewer = await signIn(hub, VIEWER);
  expect([await viewer.statusOf('GET', '/v1/status'), await viewer.statusOf('POST', PAUSE)]).toEqual([200, 403]);
  expect(await (await signIn(hub)).statusOf('POST', PAUSE)).toBe(200);
  expect((await hub.get('/v1/actions')).actions).toMatchObject([{ client: 'ops', action: 'pauseDestination' }]);
});

test("the cookie counts only on the console's own requests", async () => {
  const hub = await startTestHub(SETTINGS);
  const { statusOf, token } = await signIn(hub);
  expect(await statusOf('POST', PAUSE, {})).toBe(403);
  expect(await statusOf('DELETE', SESSION_PATH, {})).toBe(403);
  expect(await statusOf('GET', '/v1/status', { 'sec-fetch-site': 'same-site' })).toBe(403);
  expect(await statusOf('POST', '/v1/events/Opportunity')).toBe(401);
  expect(await statusOf('GET', '/services/data/v66.0/limits', { authorization: `Bearer ${token}` })).toBe(401);
  expect((await signIn(hub, SECRETS.ops, {})).status).toBe(403);
  expect((await hub.destination()).state).toBe('up');
});

test('a session outlives a restart, and ends with sign-out or 12 idle hours', async () => {
  const clock = new ManualClock();
  const hub = await startTestHub(SETTINGS, { clock });
  const [leaving, idle] = [await signIn(hub), await signIn(hub)];
  await hub.restart();
  clock.advance(11 * HOUR);
  expect(await leaving.statusOf('GET', SESSION_PATH)).toBe(200);
  clock.advance(2 * HOUR);
  expect([await leaving.statusOf('GET', '/v1/status'), await idle.statusOf('GET', '/v1/status')]).toEqual([200, 401]);
  expect(await leaving.statusOf('DELETE', SESSION_PATH)).toBe(204);
  expect(await leaving.statusOf('GET', '/v1/status')).toBe(401);
});

test.each([
  ['its secret changes', { secret: 'another-secret', readOnly: true }, 401],
  ['it leaves the config', undefined, 401],
  ['it loses its role', { secret: VIEWER }, 403],
  ['its address is no longer allowed', { secret: VIEWER, readOnly: true, allow: ['192.0.2.1'] }, 403],
])("a client's session is refused when %s", async (_change, viewer, status) => {
  const hub = await startTestHub(SETTINGS);
  const { statusOf } = await signIn(hub, VIEWER);
  await hub.reload({ ...SETTINGS, clients: { ...SETTINGS.clients, viewer } });
  expect(await statusOf('GET', '/v1/status')).toBe(status);
});

test('each screen is served under a policy that allows nothing inline or from outside', async () => {
  const hub = await startTestHub(SETTINGS);
  for (const path of [...SCREEN_PATHS, '/console/main.js', '/console/main.css']) {
    const { status, headers } = await fetch(hub.url + path);
    expect(status, path).toBe(200);
    expect(headers.get('content-security-policy')).toMatch(/^default-src 'none'(; [a-z-]+ '(self|none|script)')+$/);
  }
  expect((await hub.request('GET', '/nothing')).json).toMatchObject({ code: 'not-found' });
});
