import { Agent, request } from 'undici';
import { describe, expect, test } from 'vitest';
import { certificate, pemFiles } from '../support/certificates.ts';
import { runCli, startCli } from '../support/cli.ts';
import { orders, SECRETS } from '../support/configs.ts';
import { eventually } from '../support/eventually.ts';
import { ManualClock } from '../support/manual-clock.ts';
import { startTestHub } from '../support/test-hub.ts';

const PATH = '/v1/channels/Opportunity';
const LONG_SECRET = 'a-secret-that-is-too-long-to-guess';

const withCrm = (crm: object, listen: object = {}) =>
  orders('http://127.0.0.1:9/', {
    listen: { port: 0, ...listen },
    clients: {
      ops: { secret: LONG_SECRET, admin: true },
      crm: { secret: SECRETS.crm, publish: ['Opportunity'], ...crm },
    },
  });

async function call(url: string, secret: string, { headers = {}, ...connect }: Record<string, unknown> = {}) {
  const dispatcher = new Agent({ connect });
  const { statusCode, body } = await request(url, {
    dispatcher,
    headers: { authorization: `Bearer ${secret}`, ...(headers as object) },
  });
  const answer = { status: statusCode, text: await body.text() };
  await dispatcher.close();
  return answer;
}

describe('TLS', () => {
  async function authority(name: string) {
    const ca = await certificate(name, { isCa: true });
    const issue = (subject: string, options = {}) =>
      certificate(subject, { issuer: ca, altNames: [{ type: 2, value: subject }], ...options });
    return { ca, issue, server: await certificate('hub', { issuer: ca }) };
  }

  test('with a CA admits only good client certificates, and says what is wrong with others', async () => {
    const { ca, issue, server } = await authority('our CA');
    const hub = await startTestHub(withCrm({ certificate: 'crm.test' }, { tls: pemFiles({ ...server, ca: ca.cert }) }));
    const as = (identity: object, path = PATH) => call(hub.url + path, SECRETS.crm, { ca: ca.cert, ...identity });

    expect(hub.url).toMatch(/^https:/);
    expect(await as(await issue('crm.test'))).toMatchObject({ status: 200 });
    expect(await as({})).toMatchObject({ status: 403, text: expect.stringContaining('None was given') });
    expect(await as({}, '/services/data')).toMatchObject({ status: 403 });
    expect(await as({}, '/readyz')).toMatchObject({ status: 200 });
    expect(await as(await issue('erp.test'))).toMatchObject({
      status: 403,
      text: expect.stringContaining('certificate for crm.test'),
    });
    expect(await as(await issue('crm.test', { days: -1 }))).toMatchObject({
      status: 403,
      text: expect.stringContaining('EXPIRED'),
    });
    expect(
      await as(await (await authority('another CA')).issue('crm.test')).catch(() => ({ status: 'cut off' })),
    ).not.toMatchObject({ status: 200 });

    const dispatcher = new Agent({ connect: { ca: ca.cert } });
    const headers = { authorization: `Bearer ${LONG_SECRET}` };
    const publish = await request(`${hub.url}/v1/events/Opportunity`, {
      dispatcher,
      method: 'POST',
      headers,
      body: '[]',
    });
    expect(publish.statusCode).toBe(403);
    await dispatcher.destroy();
  });

  test('lets the command line in with its certificate', async () => {
    const { ca, issue, server } = await authority('our CA');
    const { url } = await startTestHub(withCrm({}, { tls: pemFiles({ ...server, ca: ca.cert }) }));
    const files = pemFiles({ ca: ca.cert, identity: Object.values(await issue('ops.test')).join('\n') });
    const status = (...args: string[]) =>
      runCli(['status', '--url', url, '--token', LONG_SECRET, ...args], { env: { NODE_EXTRA_CA_CERTS: files.ca } });
    expect(await status()).toMatchObject({ code: 1, stderr: expect.stringContaining('requires a client certificate') });
    expect(await status('--cert', files.identity)).toMatchObject({ code: 0 });
    const { output } = startCli(
      ['tail', 'Opportunity', '--url', url, '--token', LONG_SECRET, '--cert', files.identity],
      { env: { NODE_EXTRA_CA_CERTS: files.ca } },
    );
    await eventually(() => expect(output.stderr).toContain('Following Opportunity'));
  });

  test("the command line reaches its config's hub at an address that the certificate does not name", async () => {
    const { ca, issue } = await authority('our CA');
    const hub = await startTestHub(withCrm({}, { tls: pemFiles(await issue('hub.test')) }));
    const env = { NODE_EXTRA_CA_CERTS: pemFiles({ ca: ca.cert }).ca };
    const cwd = hub.site.folder;
    const configure = async (name: string) =>
      hub.site.write(withCrm({}, { port: new URL(hub.url).port, tls: pemFiles(await issue(name)) }));

    await configure('hub.test');
    expect(await runCli(['publish', 'Opportunity', '-'], { cwd, env, input: '{"Name": "A"}' })).toMatchObject({
      code: 0,
    });
    expect(await runCli(['status'], { cwd })).toMatchObject({ code: 3, stderr: expect.stringContaining('NODE_EXTRA') });
    await configure('another.test');
    expect(await runCli(['status'], { cwd, env })).toMatchObject({ code: 3, stderr: expect.stringContaining('--url') });
  });

  test('takes a renewed certificate at a reload', async () => {
    const [old, renewed] = [await authority('old CA'), await authority('new CA')];
    const hub = await startTestHub(withCrm({}, { tls: pemFiles(old.server) }));
    await hub.reload(withCrm({}, { tls: pemFiles(renewed.server) }));
    expect(await call(hub.url + PATH, SECRETS.crm, { ca: renewed.ca.cert })).toMatchObject({ status: 200 });
  });
});

describe('an allow-list', () => {
  const statusFrom = async (url: string, forwardedFor?: string, path = PATH) =>
    (await call(url + path, SECRETS.crm, { headers: forwardedFor ? { 'x-forwarded-for': forwardedFor } : {} })).status;

  test('is not fooled by a proxy that is not declared', async () => {
    const { url } = await startTestHub(withCrm({ allow: ['127.0.0.1', '192.0.2.0/24'] }));
    expect(await statusFrom(url)).toBe(200);
    await expect(startTestHub(withCrm({ allow: ['the office'] }))).rejects.toThrow(
      /clients\.crm\.allow\[0\]: Must be an IP address/,
    );

    const strict = await startTestHub(withCrm({ allow: ['192.0.2.0/24'] }));
    expect(await statusFrom(strict.url)).toBe(403);
    expect(await statusFrom(strict.url, '192.0.2.7')).toBe(403);
    expect(await statusFrom(strict.url, '192.0.2.7', '/services/data/v66.0/sobjects')).toBe(403);
  });

  test('goes by what a declared proxy saw, not by what its caller claims', async () => {
    const { url } = await startTestHub(withCrm({ allow: ['192.0.2.0/24'] }, { proxies: ['127.0.0.1'] }));
    expect(await statusFrom(url, '192.0.2.7')).toBe(200);
    expect(await statusFrom(url, '198.51.100.1')).toBe(403);
    expect(await statusFrom(url, '192.0.2.7, 198.51.100.1')).toBe(403);
    expect(await statusFrom(url, 'nonsense')).toBe(403);
  });
});

test('guessing is slowed, but neither a client that repeats a wrong secret nor one with a long secret suffers', async () => {
  const clock = new ManualClock();
  const hub = await startTestHub(withCrm({}), { clock });
  const status = async (secret: string) =>
    (await hub.request('GET', PATH, undefined, { authorization: `Bearer ${secret}` })).status;
  for (let repeat = 0; repeat < 30; repeat++) expect(await status('mistyped')).toBe(401);
  for (let guess = 1; guess < 20; guess++) expect(await status(`guess-${guess}`)).toBe(401);

  expect([await status('guess-20'), await status(SECRETS.crm), await status(LONG_SECRET)]).toEqual([429, 429, 200]);
  clock.advance(3000);
  expect([await status(SECRETS.crm), await status('guess-21'), await status('guess-22')]).toEqual([200, 401, 429]);
});
