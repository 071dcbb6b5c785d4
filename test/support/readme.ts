import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { delimiter, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { scratchFolder } from './configs.ts';
import { eventually } from './eventually.ts';
import { tokensOf } from './markdown.ts';

async function freePorts(count: number) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

function commandsUnder(heading: string): string[] {
  const tokens = tokensOf('README.md', 'heading', 'code');
  const section = tokens.slice(tokens.findIndex(({ text }) => text === heading));
  return section.find(({ text }) => text.startsWith('postrider init')).text.split('\n');
}

/**
 * Types the README's "Run your own" into an empty folder, with the `postrider` that is in `bin`, and expects the deal
 * to reach the listener. Only the ports differ. Gives the hub's URL.
 */
export async function followReadme(bin: string) {
  const cwd = scratchFolder();
  const config = join(cwd, 'postrider.yaml');
  const [hubPort, listenerPort] = await freePorts(2);
  const withPorts = (text: string) => text.replace(/\b8080\b/g, hubPort).replace(/\b9000\b/g, listenerPort);
  const printed = {};

  for (const line of commandsUnder('Run your own')) {
    const [, command, background] = /^(.*?)( &)?( +#.*)?$/.exec(withPorts(line));
    const name = /postrider (\w+)/.exec(command)?.[1];
    const child = spawn('bash', ['-c', background ? `exec ${command}` : command], {
      cwd,
      env: { PATH: bin + delimiter + process.env.PATH },
    });
    const ended = once(child, 'close');
    onTestFinished(async () => {
      child.kill('SIGKILL');
      await ended;
    });
    printed[name] = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (chunk) => {
        printed[name] += chunk;
      });
    }
    // As when the lines are pasted, nothing waits for the hub. A message that beat the listener would wait for its retry.
    if (name === 'listen') await eventually(() => expect(printed.listen).toMatch(/listening /i));
    if (!background) expect((await ended)[0], `${line}\n${printed[name]}`).toBe(0);
    if (name === 'init') writeFileSync(config, withPorts(readFileSync(config, 'utf8')));
  }

  await eventually(() => expect(printed.listen).toMatch(/Opportunity deal-1 .*Name="Acme"/));
  expect(printed.trace).toContain('deal-1');
  return `http://127.0.0.1:${hubPort}`;
}
