import { generateKeyPairSync } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { jwtVerify } from 'jose';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Resolver } from '../../src/config/resolver.ts';
import { orgLoginShape, resolveOrgLogin } from '../../src/config/sections/org-login.ts';
import { section } from '../../src/config/settings.ts';
import { RawJson } from '../../src/model/json.ts';
import { Org } from '../../src/org/org.ts';
import { describe } from '../../src/sources/salesforce/describe.ts';
import { scratchFolder } from '../support/configs.ts';
import { scriptedServer } from '../support/http-server.ts';

const SECRET = 'a secret/with+signs';

function resolve(settings, folder = '.') {
  const mistakes = [];
  const at = new Resolver(folder, (path, message) => mistakes.push(`${path.join('.')} ${message}`.trim()));
  return { login: resolveOrgLogin(section(orgLoginShape).parse({ clientId: 'app', ...settings }), at), mistakes };
}

function open(login, timeout?) {
  const org = new Org(login, timeout);
  onTestFinished(() => org.close());
  return org;
}

/** Gives the tokens `token-1`, `token-2` and so on, and leaves other calls to `answer`. */
async function orgServer(answer = (response, _request) => response.end('{}')) {
  const logins = [];
  const server = await scriptedServer((response, request) => {
    if (request.url !== '/services/oauth2/token') return answer(response, request);
    const count = logins.push(Object.fromEntries(new URLSearchParams(request.body)));
    response.end(JSON.stringify({ access_token: `token-${count}`, instance_url: server.url }));
  });
  return { ...server, logins, login: resolve({ loginUrl: server.url, clientSecret: SECRET }).login };
}

function keyFile(modulusLength = 2048) {
  const { privateKey, publicKey } = generateKeyPairSync('rsa', { modulusLength });
  const privateKeyPath = join(scratchFolder(), 'server.key');
  writeFileSync(privateKeyPath, privateKey.export({ type: 'pkcs1', format: 'pem' }));
  return { privateKeyPath, publicKey };
}

test('logs in once by client credentials, and keeps every digit in both directions', async () => {
  const server = await orgServer((response, { body }) => response.end(body));
  const org = open(server.login);
  const body = { Amount: new RawJson('1234567890123456.78') };
  const [reply] = await Promise.all([org.request('POST', 'sobjects/A', { body }), org.request('POST', '/b', { body })]);

  expect(String(reply.body.Amount)).toBe('1234567890123456.78');
  expect(server.logins).toEqual([{ grant_type: 'client_credentials', client_id: 'app', client_secret: SECRET }]);
  expect(server.requests.map(({ url }) => url)).toContain('/services/data/v66.0/sobjects/A');
});

test('logs in with a signed JWT', async () => {
  const server = await orgServer();
  const { privateKeyPath, publicKey } = keyFile();
  await open(resolve({ loginUrl: server.url, username: 'hub@example.com', privateKeyPath }).login).session();

  const [{ grant_type, assertion }] = server.logins;
  expect(grant_type).toBe('urn:ietf:params:oauth:grant-type:jwt-bearer');
  const { payload } = await jwtVerify(assertion, publicKey, { algorithms: ['RS256'] });
  expect(payload).toMatchObject({ iss: 'app', sub: 'hub@example.com', aud: server.url });
  expect(payload.exp - Date.now() / 1000).toBeLessThanOrEqual(180);
});

test('calls that find the session ended share one new login', async () => {
  const server = await orgServer((response, { headers }) =>
    response.writeHead(headers.authorization === 'Bearer token-1' ? 401 : 200).end('{}'),
  );
  const org = open(server.login);
  await Promise.all([1, 2, 3].map(() => org.request('GET', 'limits')));
  expect(server.logins).toHaveLength(2);
});

test('an org that refuses every session is asked twice, and its words come without the token', async () => {
  const server = await orgServer((response, { headers }) =>
    response.writeHead(401).end(JSON.stringify([{ errorCode: 'INVALID_SESSION_ID', message: headers.authorization }])),
  );
  const error = await describe(open(server.login), 'Account').catch((thrown) => thrown);
  expect(error).toMatchObject({ kind: 'refused', status: 401, code: 'INVALID_SESSION_ID' });
  expect(inspect(error)).not.toContain('token-');
  expect(server.logins).toHaveLength(2);
});

test('a refused login is explained without the secret, and is tried afresh', async () => {
  const server = await scriptedServer((response, { body }) =>
    response.writeHead(400).end(JSON.stringify({ error: 'invalid_client', error_description: `${body} ${SECRET}` })),
  );
  const org = open(resolve({ loginUrl: server.url, clientSecret: SECRET }).login);
  await expect(org.session()).rejects.toThrow(/login with 400, invalid_client: .*client_secret=\*\*\* \*\*\*\.$/);
  await expect(org.session()).rejects.toMatchObject({ kind: 'login' });
  expect(server.requests).toHaveLength(2);
});

test('a secret stays hidden where JSON or a page has escaped it', async () => {
  const org = open(resolve({ loginUrl: (await orgServer()).url, clientSecret: 'say "a/b" & go' }).login);
  await org.session();
  expect(org.excerpt('say \\"a\\/b\\" & go, say &quot;a/b&quot; &amp; go')).toBe('***, ***');
});

test.each([
  ['timeout', (response) => response.write('{')],
  ['connection', (response) => response.destroy()],
  ['refused', (response) => response.end('<html>')],
])('a bad answer is an error of the kind %s', async (kind, answer) => {
  const org = open((await orgServer(answer)).login, 1000);
  await expect(describe(org, 'Account')).rejects.toMatchObject({ kind });
});

test('a call to this machine passes by the proxy variables', async () => {
  const proxy = await scriptedServer((response) => response.end());
  vi.stubEnv('http_proxy', proxy.url);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect((await open((await orgServer()).login).request('GET', 'limits')).body).toEqual({});
  expect(proxy.requests).toEqual([]);
});

test('the settings name one way to log in, and a usable key', () => {
  const loginUrl = 'http://127.0.0.1';
  expect(resolve({ loginUrl }).mistakes).toEqual([expect.stringContaining('either clientSecret')]);
  expect(resolve({ loginUrl, clientSecret: 's', username: 'u' }).mistakes).toHaveLength(1);
  const { privateKeyPath } = keyFile(1024);
  expect(resolve({ loginUrl, username: 'u', privateKeyPath }).mistakes[0]).toMatch(/^privateKeyPath .*2048/);
  writeFileSync(privateKeyPath, 'no key');
  expect(resolve({ loginUrl, username: 'u', privateKeyPath }).mistakes[0]).toMatch(/PEM/);
  expect(resolve({ loginUrl: `${loginUrl}/services/oauth2/token`, clientSecret: 's' }).login.loginUrl).toBe(loginUrl);
});
