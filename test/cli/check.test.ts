import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { wsdlFor } from '../../src/delivery/outbound-message/wsdl.ts';
import { runCli } from '../support/cli.ts';
import { orders, scratchFolder } from '../support/configs.ts';
import { destinationWith } from '../support/outbound-messages.ts';

const url = 'http://127.0.0.1/listener';

function check(settings, ...args) {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'postrider.yaml'), stringify(settings));
  writeFileSync(join(cwd, 'erp.wsdl'), wsdlFor(destinationWith({ types: { Name: 'text' } })));
  return runCli(['check', ...args], { cwd });
}

test('a good config is valid', async () => {
  expect(await check(orders(url))).toEqual({ code: 0, stdout: 'postrider.yaml is valid.\n', stderr: '' });
});

test('a mistake is given with its line, for people and for scripts', async () => {
  const { code, stdout, stderr } = await check(orders(url, { erp: { fields: ['Nmae'] } }), '--json');
  expect([code, stderr]).toEqual([2, expect.stringMatching(/^postrider.yaml:\d+: .*Did you mean Name/)]);
  expect(JSON.parse(stdout)).toMatchObject({ ok: false, mistakes: [{ line: expect.any(Number) }] });
});

test('--wsdl fails when the destination breaks the contract, and passes when it keeps it', async () => {
  const broken = await check(orders(url), '--wsdl', 'erp.wsdl');
  expect(broken).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/error +Amount is sent.*3 errors, 0 warnings/s),
  });
  const kept = await check(orders(url, { erp: { fields: ['Name'] } }), '--wsdl', 'erp.wsdl', '--json');
  expect([kept.code, JSON.parse(kept.stdout)]).toMatchObject([0, { ok: true, differences: [{ level: 'note' }] }]);
});

test.each([
  [['--wsdl', 'erp.wsdl', '--destination', 'billing'], 0, ''],
  [['--wsdl', 'erp.wsdl'], 2, '--destination. Choose from erp, billing'],
  [['--wsdl', 'erp.wsdl', '--destination', 'biling'], 2, 'Did you mean billing?'],
  [['--wsdl', 'none.wsdl', '--destination', 'erp'], 2, 'Cannot read the WSDL none.wsdl'],
  [['--destination', 'erp'], 2, 'needs --wsdl'],
])('with two destinations, %j exits with %i', async (args, code, message) => {
  const settings = orders(url);
  settings.destinations.billing = { url, object: 'Opportunity', fields: ['Name'] };
  expect(await check(settings, ...args)).toMatchObject({ code, stderr: expect.stringContaining(message) });
});
