import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { runCli } from './support/cli.ts';
import { eventually } from './support/eventually.ts';

test('npm start delivers orders, holds a duplicate, retries a refusal, and gives advice that works', async () => {
  const example = spawn(process.execPath, ['examples/orders/start.js']);
  onTestFinished(() => void example.kill());
  let output = '';
  for (const stream of [example.stdout, example.stderr]) stream.on('data', (chunk) => (output += chunk));
  await eventually(() => expect(output).toContain('Ctrl-C stops'), 50_000);
  expect(output).toContain('ERP took order SO-1003: Nuts & bolts <M8>');
  expect(output).toMatch(/deal-4 +held .*\n.*deal-6 +pending +1 +in .*no credit limit/);

  const env = Object.fromEntries(
    [...output.matchAll(/(POSTRIDER_\w+)=(\S+)/g)].map(([, name, value]) => [name, value]),
  );
  const [, input, command] = /echo '(.*)' \| postrider (.*)/.exec(output) ?? [];
  expect(await runCli(command.split(' '), { env, input })).toMatchObject({ code: 0 });
  await eventually(() => expect(output).toContain('ERP took order SO-1006'));

  example.kill();
  expect(await once(example, 'exit')).toEqual([0, null]);
});
