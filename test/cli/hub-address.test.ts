import { writeFileSync } from 'node:fs';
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

test.each([
  ['listen: { prot: 9 }', /listen\.prot.*Unknown setting/],
  ['listen: { port: many }', /listen\.port.*whole number/],
  [`clients: { ops: { secret: "\${NOT_SET}", admin: true } }`, /NOT_SET is not set/],
  ['clients: { crm: { secret: abc } }', /No client in postrider.yaml is an admin/],
])('a command says what is wrong with %s', async (config, message) => {
  const { code, stderr } = await runCli(['status'], { cwd: folderWith(config) });
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
});
