import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { outboundMessageTransport } from '../../src/delivery/outbound-message/transport.ts';
import { wsdlFor } from '../../src/delivery/outbound-message/wsdl.ts';
import { runCli, startCli } from '../support/cli.ts';
import { scratchFolder } from '../support/configs.ts';
import { eventually } from '../support/eventually.ts';
import { scriptedServer } from '../support/http-server.ts';
import { destinationWith, notification, SENDER } from '../support/outbound-messages.ts';

async function listen(...args) {
  const cli = startCli(['listen', '--port', '0', ...args]);
  const url = await eventually(() => /http\S+/.exec(cli.output.stderr)[0]);
  const send = async (seq, values, timeout = 10_000) => {
    const transport = outboundMessageTransport(destinationWith({ url, timeout }), SENDER);
    const { failure } = await transport.send([notification(seq, values)]).finally(transport.close);
    return failure?.code ?? 'delivered';
  };
  return { ...cli, send };
}

test('it prints each message once, on one line, and stops cleanly', async () => {
  const { send, kill } = await listen();
  await send(1, { Name: 'Acme\nLtd', Amount: 39 });
  await send(1, { Name: 'Acme\nLtd', Amount: 39 });
  expect(await kill('SIGINT')).toEqual({
    code: 0,
    stdout: '04lTests0000001IAA  Opportunity r1  Amount="39.0" Name="Acme\\nLtd"\n',
    stderr: expect.stringContaining('Dropped 04lTests0000001IAA: a repeat'),
  });
});

test('--json prints JSON, typed by --wsdl', async () => {
  const wsdl = join(scratchFolder(), 'erp.wsdl');
  writeFileSync(wsdl, `\uFEFF${wsdlFor(destinationWith())}`);
  const { send, kill } = await listen('--json', '--wsdl', wsdl);
  await send(1, { Amount: 39, IsWon: false });
  expect(JSON.parse((await kill('SIGTERM')).stdout)).toMatchObject({
    recordId: 'r1',
    fields: { Amount: 39, IsWon: false },
  });
});

test('with --inbox, what was acknowledged before a kill -9 is printed, and known as a repeat afterwards', async () => {
  const file = join(scratchFolder(), 'inbox.db');
  const first = await listen('--inbox', file);
  expect(await first.send(1, { Name: 'Acme' })).toBe('delivered');
  const before = await first.kill('SIGKILL');
  const second = await listen('--inbox', file);
  await second.send(1, { Name: 'Acme' });
  const after = await second.kill('SIGTERM');
  expect(before.stdout + after.stdout).toContain('Acme');
  expect(after.stderr).toContain('a repeat');
});

test.each([
  ['--fail', ['nack', 'nack', 'nack']],
  ['--fail 503 --first 2', ['busy', 'busy', 'delivered']],
  ['--fail fault --match bad', ['delivered', 'fault', 'fault']],
  ['--match bad --first 1', ['delivered', 'nack', 'delivered']],
])('%s gives %j', async (args, expected) => {
  const { send } = await listen(...args.split(' '));
  expect([
    await send(1, { Name: 'good' }),
    await send(2, { Name: 'a bad one' }),
    await send(2, { Name: 'bad' }),
  ]).toEqual(expected);
});

test('--fail hang never answers, and still stops when told', async () => {
  const { send, kill } = await listen('--fail', 'hang');
  expect(await send(1, {}, 500)).toBe('timeout');
  expect((await kill('SIGTERM')).code).toBe(0);
});

test('a port in use and an unknown way of failing are named', async () => {
  const { port } = new URL((await scriptedServer(() => {})).url);
  expect(await runCli(['listen', '--port', port])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('in use'),
  });
  expect(await runCli(['listen', '--fail', 'badly'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('nack, fault'),
  });
});
