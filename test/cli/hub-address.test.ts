import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli } from '../support/cli.ts';
import { SECRETS, scratchFolder } from '../support/configs.ts';
import { startTestHub } from '../support/test-hub.ts';

function folderWith(config: string) {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'postrider.yaml'), config);
  return cwd;
}

test("a command needs only the hub's address and an admin's secret, and loads none of the server", async () => {
  const { port } = new URL((await startTestHub({})).url);
  const cwd = folderWith(`
listen: { port: "\${PORT}" }
clients:
  crm: { secret: "\${NOT_SET}" }
  ops: { secret: "\${OPS}", admin: True }
`);
  const { code, stderr } = await runCli(['status'], { cwd, env: { PORT: port, OPS: SECRETS.ops, NODE_DEBUG: 'esm' } });
  expect(code).toBe(0);
  expect(stderr).toContain('/node_modules/commander/');
  expect(stderr.match(/node_modules\/(zod|undici|express)\/|operations\/table\.js/)).toBeNull();
});

test("a command does not read the config's long sections, unless they hold an anchor that it needs", async () => {
  const { port } = new URL((await startTestHub({})).url);
  const ops = (secret: string) => `listen: { port: ${port} }\nclients:\n  ops: { secret: ${secret}, admin: true }\n`;
  const unread = `rules:\n  a: {{ not YAML\n\n# A remark\n  b: ]\n${ops(SECRETS.ops)}objects:\n  ]`;
  const anchored = `sources:\n  up: { clientSecret: &secret ${SECRETS.ops} }\n${ops('*secret')}`;
  for (const config of [unread, unread.replaceAll('\n', '\r\n'), anchored])
    expect(await runCli(['status'], { cwd: folderWith(config) })).toMatchObject({ code: 0 });
});

test.each([
  ['--url localhost:8080 --token abc', /must be a URL such as/],
  ['--token é', /only ASCII/],
  ['--token abc --cert postrider.yaml', /both a certificate and its key/],
])('%s is a mistake in the command, not a hub that is down', async (args, message) => {
  const { code, stderr } = await runCli(['status', ...args.split(' ')], { cwd: folderWith('listen: { port: 9 }') });
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
});

test.each([
  ['listen: { prot: 9 }', /listen\.prot.*Unknown setting/],
  ['listen: { port: many }', /listen\.port.*whole number/],
  [`clients: { ops: { secret: "\${NOT_SET}", admin: true } }`, /NOT_SET is not set/],
  ['clients: { crm: { secret: abc } }', /No client in postrider.yaml is an admin/],
])('a command says what is wrong with %s', async (config, message) => {
  const { code, stderr } = await runCli(['status'], { cwd: folderWith(config) });
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
});

test('status --wait outlasts a hub that is starting', async () => {
  const early = createServer((_, response) => response.writeHead(503, { connection: 'close' }).end());
  await once(early.listen(0, '127.0.0.1'), 'listening');
  const { port } = early.address();
  const status = runCli(['status', '--wait'], { hub: { url: `http://127.0.0.1:${port}` } });
  await once(early, 'request');
  await once(early.close(), 'close');
  await startTestHub({ listen: { port } });
  expect(await status).toMatchObject({ code: 0, stderr: '' });
});
