import { randomBytes } from 'node:crypto';
import { Webhook } from 'standardwebhooks';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Endpoint } from '../../src/delivery/http/endpoint.ts';
import { configWith, transportWith } from '../support/destinations.ts';
import { scriptedServer } from '../support/http-server.ts';
import { notification } from '../support/outbound-messages.ts';

const ACK = '<Envelope><Body><notificationsResponse><Ack>true</Ack></notificationsResponse></Body></Envelope>';
const newSigningSecret = () => `whsec_${randomBytes(32).toString('base64')}`;

describe.each(['webhook', 'outbound-message'])('a %s destination', (type) => {
  test.each([
    [{ auth: { type: 'basic', username: 'zoë', password: 'p:"w' } }, `Basic ${btoa('zo\xc3\xab:p:"w')}`],
    [{ auth: { type: 'bearer', token: 'abc.def\n' } }, 'Bearer abc.def'],
    [{ headers: { Authorization: 'Key abc' } }, 'Key abc'],
  ])('sends %j', async (settings, authorization) => {
    const { url, requests } = await scriptedServer((response) => response.end(ACK));
    await (await transportWith({ type, url, ...settings })).send();
    expect(requests[0].headers.authorization).toBe(authorization);
  });

  test('keeps to maxReplySize', async () => {
    const { url } = await scriptedServer((response) => response.end(ACK.padEnd(2049)));
    expect((await (await transportWith({ type, url, maxReplySize: '2KB' })).send()).failure.reason).toContain('2 KB');
    expect(await (await transportWith({ type, url, maxReplySize: '3KB' })).send()).toEqual({ status: 200 });
  });
});

test.each(['webhook', 'outbound-message'])(
  'a %s is signed with each secret, under an ID that lasts through retries',
  async (type) => {
    const { url, requests } = await scriptedServer((response) => response.end(ACK));
    const signingSecrets = [newSigningSecret(), newSigningSecret()];
    const { transport } = await transportWith({ type, url, signingSecrets, batchSize: 10 });
    const [a, b, c] = [1, 2, 3].map((seq) => notification(seq, { Name: 'Zoë 📦' }));
    for (const batch of [[a], [a, b], [b, a], [a, c]]) await transport.send(batch);

    for (const { body, headers } of requests) {
      const verify = (secret) => new Webhook(secret).verify(body, headers, { jsonParse: false });
      signingSecrets.forEach(verify);
      expect(() => verify(newSigningSecret())).toThrow('No matching signature');
    }
    const ids = requests.map(({ headers }) => headers['webhook-id']);
    expect(ids.slice(0, 3)).toEqual([a.id, ids[1], ids[1]]);
    expect(new Set(ids).size).toBe(3);
  },
);

describe('OAuth', () => {
  const clientSecret = 'a secret/with:signs';

  async function protectedService(
    settings = {},
    issue = (n) => [200, { access_token: `token-${n}`, expires_in: 600 }],
  ) {
    const issuer = await scriptedServer((response, _, count) => {
      const [status, body] = issue(count);
      response.writeHead(status).end(JSON.stringify(body));
    });
    const revoked = new Set();
    const service = await scriptedServer((response, { headers }) =>
      response.writeHead(revoked.has(headers.authorization) ? 401 : 200).end(headers.authorization),
    );
    const auth = { type: 'oauth2', tokenUrl: issuer.url, clientId: 'hub', clientSecret, ...settings };
    const { send } = await transportWith({ type: 'webhook', url: service.url, auth });
    const used = () =>
      service.requests.map(({ headers }) => headers.authorization.replace('Bearer token-', '')).join('');
    return { send, used, revoked, asked: issuer.requests };
  }

  test('requests share a token, which is renewed before it expires', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => void vi.useRealTimers());
    const { send, used, asked } = await protectedService({ scope: 'orders write' });
    await Promise.all([send(), send(), send()]);
    vi.setSystemTime(Date.now() + 550_000);
    await send();
    expect(used()).toBe('1112');
    expect(asked[0].body).toBe('grant_type=client_credentials&scope=orders+write');
    expect(asked[0].headers.authorization).toBe(`Basic ${btoa('hub:a%20secret%2Fwith%3Asigns')}`);
  });

  test('a rejected token is replaced once, and never shown', async () => {
    const { send, used, revoked, asked } = await protectedService({ credentialsIn: 'body' });
    revoked.add('Bearer token-1');
    expect(await send()).toEqual({ status: 200 });
    revoked.add('Bearer token-2').add('Bearer token-3');
    expect(await send()).toMatchObject({ failure: { code: 'unauthorized' }, reply: 'Bearer ***' });
    expect(used()).toBe('1223');
    expect(new URLSearchParams(asked[0].body).get('client_secret')).toBe(clientSecret);
  });

  test('nothing is sent without a token, and the reason has no secret', async () => {
    const refusal = { error: 'invalid_client', error_description: `${clientSecret} is wrong` };
    const { send, used } = await protectedService({}, () => [400, refusal]);
    const reason = expect.stringContaining('invalid_client: *** is wrong');
    expect((await send()).failure).toMatchObject({ code: 'unauthorized', reason });
    expect(used()).toBe('');
  });
});

test.each([
  ['webhook', { headers: { 'X-Api': 'Key s3cret/1' }, auth: { type: 'bearer', token: 's3cret"2' } }],
  ['webhook', { auth: { type: 'basic', username: 'ann', password: 's3cret&3' } }],
  ['outbound-message', { wsSecurity: { username: 'ann', password: "s3cret<'4" } }],
])('a reply that quotes a whole %s request gives no secret away (%#)', async (type, settings) => {
  const { url } = await scriptedServer((response, { url, headers, body }) => {
    const login = settings.auth?.type === 'basic' ? atob(headers.authorization.slice(6)) : '';
    const json = JSON.stringify([url, headers, login]).replaceAll('/', '\\/');
    response.writeHead(400).end(`${/<wsse:Password.*Password>/.exec(body)} ${encodeURIComponent(url)} ${json}`);
  });
  const { transport } = await transportWith({ type, url: `${url}/services/T024BE7LD/s3cretXq9RbT2kLm`, ...settings });
  const shown = [];
  const outcome = await transport.send([notification(1, {})], (_, text) => shown.push(text));
  expect(outcome.reply).toContain('user-agent');
  expect(JSON.stringify([outcome, shown])).not.toMatch(/s3cret|T024BE7LD|YW5u/);
});

test.each([
  ['https://ann:pw@example.com/ws/v2/OrderListener.asmx?key=1', false, '/ws/v2/OrderListener.asmx'],
  ['https://example.com/in/0b1c7e52-8a43-4b7e-9d35-6f1d0c52a9f4/orders', false, '/in/***/orders'],
  ['https://example.com/in/xKqRbTnLmWzPaVhG', false, '/in/***'],
  ['https://example.com/my-topic', true, '/***'],
])('%s is shown without what may be secret', (url, secretPath, path) => {
  expect(new Endpoint(url, secretPath).address).toBe(`https://example.com${path}`);
});

test.each([
  [{ url: 'http://example.com', auth: { type: 'bearer', token: 'a' } }, 'would travel unprotected'],
  [{ url: 'http://ann:pw@example.com' }, 'would travel unprotected'],
  [{ url: 'http://example.com', wsSecurity: { username: 'a', password: 'b' } }, 'would travel unprotected'],
  [{ auth: { type: 'oauth2', tokenUrl: 'http://example.com', clientId: 'a', clientSecret: 'b' } }, 'unprotected'],
  [{ url: 'https://ann:pw@example.com', auth: { type: 'bearer', token: 'a' } }, 'Give credentials once'],
  [{ url: 'http://127.0.0.1', proxy: 'http://example.com' }, 'its own machine'],
  [{ tls: false }, 'does not fit'],
  [{ auth: { token: 'a' } }, 'Is required. Choose from basic, bearer, oauth2.'],
  [{ signingSecrets: 'short' }, 'at least 16 bytes'],
])('%j is a mistake', (settings, message) => {
  expect(() => configWith({ url: 'https://example.com', ...settings })).toThrow(message);
});

test('tls: false allows credentials over plain HTTP', () => {
  expect(configWith({ url: 'http://ann:pw@example.com', tls: false }).destinations.all).toHaveLength(1);
});
