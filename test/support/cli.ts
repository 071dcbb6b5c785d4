import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { SECRETS } from './configs.ts';
import { eventually } from './eventually.ts';
import { HubClient } from './hub-client.ts';

export const CLI = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

interface Options {
  /** A hub to call as its admin. */
  hub?: { url: string };
  cwd?: string;
  env?: Record<string, string>;
  input?: string | Uint8Array;
}

/** Starts the built command line. It is killed with the test if it is still running. */
export function startCli(args: string[], { hub, cwd, env, input }: Options = {}) {
  const connection = hub ? { POSTRIDER_URL: hub.url, POSTRIDER_TOKEN: SECRETS.ops } : {};
  const child = spawn(process.execPath, [CLI, ...args], {
    cwd,
    env: { PATH: process.env.PATH, ...connection, ...env },
  });
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (chunk) => {
      output[stream] += chunk;
    });
  }
  child.stdin.on('error', () => {}).end(input);
  const ended = once(child, 'close').then(([code]) => ({ code: code as number | null, ...output }));
  const kill = (signal: NodeJS.Signals) => {
    child.kill(signal);
    return ended;
  };
  onTestFinished(async () => void (await kill('SIGKILL')));
  return { child, output, ended, kill };
}

export function runCli(args: string[], options?: Options) {
  return startCli(args, options).ended;
}

/** Runs `postrider serve` as a process of its own, and waits until it takes events. */
export async function serveProcess(configFile: string, env?: Record<string, string>) {
  const process = startCli(['serve', '--config', configFile], { env });
  const url = await eventually(() => {
    const found = /listening on (http[^"\s]+)/.exec(process.output.stdout)?.[1];
    expect(found, process.output.stderr).toBeDefined();
    return found as string;
  });
  return Object.assign(new HubClient(url), process);
}
