import { createServer as createHttpServer, request } from 'node:http';
import { createServer } from 'node:https';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { certificate, pemFiles } from '../support/certificates.ts';
import { configWith, transportWith } from '../support/destinations.ts';
import { listenForTest, scriptedServer } from '../support/http-server.ts';
import { startSmtpServer } from '../support/smtp-server.ts';

const ACK = '<Envelope><Body><notificationsResponse><Ack>true</Ack></notificationsResponse></Body></Envelope>';

const root = await certificate('root', { isCa: true });
const intermediate = await certificate('intermediate', { issuer: root, isCa: true });
const leaf = await certificate('leaf', { issuer: intermediate });
const client = await certificate('hub', { issuer: root });
const stranger = await certificate('stranger');
const elsewhere = await certificate('other', { issuer: root, altNames: [{ type: 2, value: 'example.com' }] });
const ca = root.cert;
const chain = { ...leaf, cert: `${leaf.cert}\n${intermediate.cert}` };
const mutual = { ...chain, ca, requestCert: true };

async function tlsServer(options) {
  const callers = [];
  const server = createServer(options, ({ socket }, response) => {
    callers.push(socket.getPeerCertificate().subject?.CN);
    response.end(ACK);
  });
  return { url: `https://127.0.0.1:${await listenForTest(server)}`, callers };
}

async function outcomeOf(url, tls, settings = {}) {
  return (await transportWith({ type: 'webhook', url, tls: tls && pemFiles(tls), ...settings })).send();
}

test.each(['webhook', 'outbound-message'])(
  'a %s destination shows its certificate to a private server',
  async (type) => {
    const { url, callers } = await tlsServer(mutual);
    expect(await outcomeOf(url, { ca, ...client }, { type })).toEqual({ status: 200 });
    expect(callers).toEqual(['hub']);
  },
);

test.each([
  ['unknown CA', chain, undefined],
  ['self-signed', stranger, { ca }],
  ['intermediate certificate is missing', leaf, { ca }],
  ['another name', elsewhere, { ca }],
  ['expired', await certificate('old', { issuer: root, days: -1 }), { ca }],
  ['wants a client certificate', { ...mutual, maxVersion: 'TLSv1.2' }, { ca }],
])('a TLS failure says which it is: %s', async (reason, options, tls) => {
  const { failure } = await outcomeOf((await tlsServer(options)).url, tls);
  expect(failure).toMatchObject({ code: 'tls', reason: expect.stringContaining(reason) });
});

test.each([{ ca }, { ca, ...stranger }])('a TLS 1.3 server that wants another certificate is named so', async (tls) => {
  expect((await outcomeOf((await tlsServer(mutual)).url, tls)).failure.reason).toContain('client certificate');
});

test('the environment cannot turn verification off', async () => {
  vi.stubEnv('NODE_TLS_REJECT_UNAUTHORIZED', '0');
  vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => void vi.unstubAllEnvs().restoreAllMocks());
  expect((await outcomeOf((await tlsServer(stranger)).url)).failure.code).toBe('tls');
});

test.each([
  [{ ca: 'nonsense' }, 'must hold a certificate'],
  [{ cert: client.cert, key: client.cert }, 'must hold a private key'],
  [{ cert: client.cert, key: stranger.key }, 'not the key of'],
])('a wrong file is a mistake at load (%#)', (tls, message) => {
  expect(() => configWith({ url: 'https://example.com', tls: pemFiles(tls) })).toThrow(message);
});

describe('through a proxy', () => {
  async function startProxy(tls?) {
    const seen = [];
    const allows = ({ method, url, headers }) =>
      seen.push(`${method} ${url}`) && headers['proxy-authorization'] === `Basic ${btoa('ann:p@ssword')}`;
    const server = (tls ? createServer(tls) : createHttpServer())
      .on('request', (incoming, response) => {
        if (!allows(incoming)) return response.writeHead(407).end(incoming.headers['proxy-authorization']);
        const { method, headers } = incoming;
        incoming.pipe(request(incoming.url, { method, headers }, (reply) => reply.pipe(response)));
      })
      .on('connect', (incoming, socket) => {
        if (!allows(incoming)) return socket.end('HTTP/1.1 407 No\r\n\r\n');
        socket.write('HTTP/1.1 200 OK\r\n\r\n');
        pipeline(socket, connect(Number(incoming.url.split(':')[1]), '127.0.0.1'), socket, () => {});
      });
    return {
      proxy: `${tls ? 'https' : 'http'}://ann:p%40ssword@127.0.0.1:${await listenForTest(server)}`,
      seen,
      server,
    };
  }

  test.each([undefined, chain])('mutual TLS runs from end to end in one tunnel (%#)', async (proxyTls) => {
    const [{ url, callers }, { proxy, seen }] = [await tlsServer(mutual), await startProxy(proxyTls)];
    const { send } = await transportWith({ url, proxy, tls: pemFiles({ ca, ...client }) });
    expect([await send(), await send()]).toEqual([{ status: 200 }, { status: 200 }]);
    expect(seen).toEqual([`CONNECT ${new URL(url).host}`]);
    expect(callers).toEqual(['hub', 'hub']);
  });

  test("the destination's certificate is still checked", async () => {
    const [{ url }, { proxy }] = [await tlsServer(elsewhere), await startProxy()];
    expect((await outcomeOf(url, { ca }, { proxy })).failure.reason).toContain('another name');
  });

  test('plain HTTP is forwarded', async () => {
    const [{ url, requests }, { proxy, seen }] = [await scriptedServer((reply) => reply.end()), await startProxy()];
    expect(await outcomeOf(`${url}/in?a=1`, undefined, { proxy })).toEqual({ status: 200 });
    expect(seen).toEqual([`POST ${url}/in?a=1`]);
    expect(requests[0].headers.host).toBe(new URL(url).host);
  });

  test.each(['http', 'https'])('a proxy that refuses or is down is blamed, for %s', async (scheme) => {
    const url = (await tlsServer(chain)).url.replace('https', scheme);
    const { proxy, server } = await startProxy();
    const refused = await outcomeOf(url, undefined, { proxy: proxy.replace('ssword', 'mistyped') });
    expect(refused.failure).toMatchObject({ code: 'unauthorized', reason: expect.stringContaining("'s proxy") });
    expect(JSON.stringify(refused)).not.toContain(btoa('ann:p@mistyped'));
    server.close();
    expect((await outcomeOf(url, undefined, { proxy })).failure.reason).toMatch(/^The proxy \S+ refused/);
  });
});

describe('mail', () => {
  const mail = { type: 'email', from: 'hub@example.com', to: 'ann@example.com' };
  const onAuth = ({ username }, _, done) => done(null, { user: username });

  test.each([true, false])('goes over verified TLS, with a login (from the first byte: %s)', async (secure) => {
    const { url, mails } = await startSmtpServer({ ...chain, secure, onAuth });
    const settings = { ...mail, auth: { username: 'ann', password: 'hunter22' } };
    expect((await outcomeOf(url, {}, settings)).failure.code).toBe('tls');
    expect(await outcomeOf(url, { ca }, settings)).toEqual({});
    expect(mails).toMatchObject([{ secure: true, user: 'ann' }]);
  });

  test('is not sent in plain text to a server that offers no TLS', async () => {
    const { url, mails } = await startSmtpServer();
    expect((await outcomeOf(url, { ca }, mail)).failure.reason).toContain('offers no TLS');
    expect(mails).toEqual([]);
    expect(configWith({ ...mail, url: 'smtp://mail.example.com' }).destinations.all[0].tls).toBeDefined();
  });
});
