import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { HttpSender } from '../../src/delivery/http/http-sender.ts';
import { listenForTest } from '../support/http-server.ts';

const cwd = mkdtempSync(join(tmpdir(), 'postrider-tls-'));
afterAll(() => rmSync(cwd, { recursive: true }));

function certificate(name, { issuer, days = 1, extension = 'subjectAltName=IP:127.0.0.1' } = {}) {
  const openssl = (command) => execFileSync('openssl', command.split(' '), { cwd, stdio: 'pipe' });
  const signer = issuer ? `-CA ${issuer}.pem -CAkey ${issuer}.key` : `-key ${name}.key`;
  writeFileSync(join(cwd, 'extension'), extension);
  openssl(`req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ${name}.key -subj /CN=${name} -out csr`);
  openssl(`x509 -req -in csr ${signer} -days ${days} -extfile extension -out ${name}.pem`);
  const read = (suffix) => readFileSync(join(cwd, `${name}.${suffix}`), 'utf8');
  return { cert: read('pem'), key: read('key') };
}

const ca = certificate('root', { extension: 'basicConstraints=CA:TRUE' }).cert;
const intermediate = certificate('intermediate', { issuer: 'root', extension: 'basicConstraints=CA:TRUE' }).cert;
const leaf = certificate('leaf', { issuer: 'intermediate' });
const chain = { ...leaf, cert: leaf.cert + intermediate };
const mutual = { ...chain, ca, requestCert: true };

async function outcomeOf(serverOptions, tls) {
  const port = await listenForTest(createServer(serverOptions, (_, response) => response.end()));
  const sender = new HttpSender({ url: `https://127.0.0.1:${port}`, concurrency: 1, timeout: 10_000, tls });
  return sender.post({ headers: {}, body: Buffer.from('hello') }).finally(() => sender.close());
}

test('a trusted chain is accepted, with or without a client certificate', async () => {
  expect(await outcomeOf(chain, { ca })).toEqual({ status: 200 });
  expect(await outcomeOf(mutual, { ca, ...chain })).toEqual({ status: 200 });
});

test.each([
  ['unknown CA', chain, {}],
  ['self-signed', certificate('alone'), { ca }],
  ['intermediate certificate is missing', leaf, { ca }],
  ['another name', certificate('other', { issuer: 'root', extension: 'subjectAltName=DNS:example.com' }), { ca }],
  ['expired', certificate('old', { issuer: 'root', days: -1 }), { ca }],
  ['wants a client certificate', { ...mutual, maxVersion: 'TLSv1.2' }, { ca }],
])('a TLS failure says which it is: %s', async (reason, serverOptions, tls) => {
  const { failure } = await outcomeOf(serverOptions, tls);
  expect(failure).toMatchObject({ code: 'tls', reason: expect.stringContaining(reason) });
});

test('a TLS 1.3 server that hangs up for want of a client certificate is suspected of it', async () => {
  expect((await outcomeOf(mutual, { ca })).failure.reason).toContain('wants a client certificate');
});
