import { createServer } from 'node:net';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Endpoint } from '../../src/delivery/http/endpoint.ts';
import { errorFailure } from '../../src/delivery/http/error-failure.ts';
import { HttpSender } from '../../src/delivery/http/http-sender.ts';
import { MAX_REPLY_BYTES } from '../../src/delivery/http/pool.ts';
import { FAILURES } from '../../src/delivery/transport.ts';
import { listenForTest, scriptedServer } from '../support/http-server.ts';

function senderTo(url, settings = {}) {
  const sender = new HttpSender({ url, concurrency: 2, timeout: 10_000, ...settings });
  onTestFinished(() => sender.close());
  return {
    post: (judge) => sender.post({ headers: {}, body: Buffer.from('hello'), batch: [], judge }),
    close: () => sender.close(),
  };
}

async function outcomeOf(status, headers = {}, body = '', judge = undefined) {
  const { url } = await scriptedServer((response) => response.writeHead(status, headers).end(body));
  return senderTo(url).post(judge);
}

test.each([
  ...[301, 302, 307, 308].map((status) => [status, 'refused']),
  ...[400, 405, 409, 413, 415, 422, 500, 501, 599].map((status) => [status, 'refused']),
  ...[401, 403, 404, 408, 429, 502, 503, 504].map((status) => [status, 'unreachable']),
])('status %i counts as %s, and the start of the reply is kept', async (status, kind) => {
  const outcome = await outcomeOf(status, {}, 'x'.repeat(5000));
  expect(FAILURES[outcome.failure.code].kind).toBe(kind);
  expect(outcome.failure.reason).toContain(String(status));
  expect(outcome).toMatchObject({ status, reply: 'x'.repeat(1000) });
});

test('requests share as many connections as the concurrency allows', async () => {
  const { url, requests } = await scriptedServer((response) => response.end());
  const { post } = senderTo(url);
  const outcomes = await Promise.all(Array.from({ length: 20 }, () => post()));
  expect(outcomes).toEqual(Array(20).fill({ status: 200 }));
  expect(new Set(requests.map((request) => request.socket)).size).toBe(2);
});

test("the URL's query is sent as written and its credentials as basic auth", async () => {
  const { url, requests } = await scriptedServer((response) => response.end());
  await senderTo(`${url.replace('//', '//ann:p%40ss:%25@')}/in?sig=a%2fb+c=='&x&y=é z#part`).post();
  expect(requests[0].url).toBe("/in?sig=a%2fb+c=='&x&y=%C3%A9%20z");
  expect(requests[0].headers.authorization).toBe(`Basic ${btoa('ann:p@ss:%')}`);
});

test('secrets that the reply quotes are hidden, even across the cut', async () => {
  const { url } = await scriptedServer((response, { url, headers }) => {
    const quoted = `${url} ${decodeURIComponent(url)} ${headers.authorization} hunter22`;
    response.writeHead(500).end(`${quoted.padEnd(1020)}${url.repeat(9)}`);
  });
  const outcome = await senderTo(`${url.replace('//', '//ann:hunter22@')}/in?key=s3cr%2Fet`).post((reply) => ({
    code: 'fault',
    reason: reply,
  }));
  expect(outcome.reply).toContain('/in?key=*** /in?key=*** Basic *** ***');
  expect(JSON.stringify(outcome)).not.toMatch(/s3c|hunter/);
});

test('a flag in the query is not taken for a secret', async () => {
  const { url } = await scriptedServer((response) => response.writeHead(500).end('Ack must be true or 1'));
  expect((await senderTo(`${url}?debug=true&v=1`).post()).reply).toBe('Ack must be true or 1');
});

test('a redirect is not followed, and its target is named without its query', async () => {
  const { url, requests } = await scriptedServer((response) =>
    response.writeHead(307, { location: '/in/?t=abc' }).end(),
  );
  const { failure } = await senderTo(`${url}/in`).post();
  expect(failure).toMatchObject({ code: 'redirect', reason: expect.stringContaining(`${url}/in/, `) });
  expect(requests).toHaveLength(1);
});

test.each([
  [{ 'retry-after': '120' }, 120_000],
  [{ 'retry-after': 'Fri, 01 Jan 2021 00:01:00 GMT', date: 'Fri, 01 Jan 2021 00:00:00 GMT' }, 60_000],
  [{ 'retry-after': 'Fri, 01 Jan 2021 00:01:00 GMT' }, 0],
  [{ 'retry-after': '-5' }, undefined],
  [{ 'retry-after': 'soon GMT' }, undefined],
  [{}, undefined],
])('Retry-After in %j is %s', async (headers, wait) => {
  expect((await outcomeOf(429, headers)).failure.retryAfter).toBe(wait);
});

test('a gzipped reply is unpacked', async () => {
  const judge = vi.fn();
  await outcomeOf(200, { 'content-encoding': 'gzip' }, gzipSync('thanks'), judge);
  expect(judge).toHaveBeenCalledWith('thanks', 200);
});

test('a reply past the limit is refused, packed or not, unless its status says more', async () => {
  const large = Buffer.alloc(MAX_REPLY_BYTES + 1, 'a');
  expect((await outcomeOf(200, {}, large.subarray(1))).failure).toBeUndefined();
  expect((await outcomeOf(200, {}, large)).failure.code).toBe('reply-too-large');
  expect((await outcomeOf(200, { 'content-encoding': 'gzip' }, gzipSync(large))).failure.code).toBe('reply-too-large');
  expect((await outcomeOf(503, {}, large)).failure.code).toBe('busy');
  expect((await outcomeOf(200, { 'content-encoding': 'gzip' }, 'plain')).failure.reason).toContain(
    'cannot be unpacked',
  );
});

test('a kept reply has no character that a database or a terminal would trip on', async () => {
  const { reply } = await outcomeOf(500, {}, `a\0b\x1b[2J\n${'x'.repeat(991)}📦`);
  expect(reply).toBe(`a b [2J\n${'x'.repeat(991)}\uFFFD`);
});

test('the timeout covers a reply that trickles, and frees the connection', async () => {
  const { url } = await scriptedServer((response, _, count) => {
    if (count > 1) return response.end();
    const drip = setInterval(() => response.write('.'), 10);
    response.on('close', () => clearInterval(drip));
  });
  const { post } = senderTo(url, { timeout: 1000, concurrency: 1 });
  expect(await post()).toMatchObject({ status: 200, failure: { code: 'timeout' } });
  expect(await post()).toEqual({ status: 200 });
});

test('a handshake that never ends is a connection failure, not a slow listener', async () => {
  const port = await listenForTest(createServer());
  expect((await senderTo(`https://127.0.0.1:${port}`, { timeout: 100 }).post()).failure.code).toBe('connection');
});

test('a keep-alive connection that went stale is replaced without a failure', async () => {
  const used = new Set();
  const { url, requests } = await scriptedServer((response, { socket }) => {
    if (used.has(socket)) return socket.resetAndDestroy();
    used.add(socket);
    response.end();
  });
  const { post } = senderTo(url);
  expect([await post(), await post(), await post()]).toEqual(Array(3).fill({ status: 200 }));
  expect(requests).toHaveLength(5);
});

test('a listener that hangs up on a new connection is not sent the request again', async () => {
  const { url, requests } = await scriptedServer((response) => response.destroy());
  expect((await senderTo(url).post()).failure.code).toBe('connection-lost');
  expect(requests).toHaveLength(1);
});

test('a reply that breaks off is not a success', async () => {
  const { url } = await scriptedServer((response) =>
    response.writeHead(200, { 'content-length': 9 }).write('a', () => response.destroy()),
  );
  expect((await senderTo(url).post()).failure.code).toBe('connection-lost');
});

test('a closed port, another protocol and a port without TLS are each named', async () => {
  const { url, server } = await scriptedServer((response) => response.end());
  expect((await senderTo(url.replace('http', 'https')).post()).failure).toMatchObject({
    code: 'tls',
    reason: expect.stringContaining('does not speak TLS'),
  });
  server.close();
  expect((await senderTo(url).post()).failure).toMatchObject({
    code: 'connection',
    reason: expect.stringContaining('refused'),
  });
  const port = await listenForTest(createServer((socket) => socket.once('data', () => socket.write('220 mail\r\n'))));
  expect((await senderTo(`http://127.0.0.1:${port}`).post()).failure.reason).toContain('not HTTP');
});

test.each(['ENOTFOUND', 'EAI_AGAIN'])('%s is a DNS failure', (code) => {
  expect(errorFailure(Object.assign(new Error(), { code }), new Endpoint('https://erp.example.com')).code).toBe('dns');
});

test('closing settles the requests in flight, and later ones', async () => {
  const { url, requests } = await scriptedServer(() => {});
  const { post, close } = senderTo(url);
  const pending = post();
  await vi.waitUntil(() => requests.length === 1);
  await close();
  expect((await pending).failure.reason).toContain('stopped sending');
  expect((await post()).failure.reason).toContain('stopped sending');
});
