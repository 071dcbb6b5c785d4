#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Command } from 'commander';
import { messageOf } from '../model/problem.ts';
import { CommandError, EXIT } from './exit.ts';
import { remark } from './remark.ts';

type Register = (program: Command) => void;

// In the order of the help. Each command imports what is heavy only when it runs, so that the help is quick too.
const COMMANDS: Record<string, () => Promise<Register>> = {
  init: async () => (await import('./commands/init.ts')).init,
  check: async () => (await import('./commands/check.ts')).check,
  serve: async () => (await import('./commands/serve.ts')).serve,
  publish: async () => (await import('./commands/publish.ts')).publish,
  listen: async () => (await import('./commands/listen.ts')).listen,
  status: async () => (await import('./commands/status.ts')).status,
  messages: async () => (await import('./commands/messages.ts')).messages,
  destinations: async () => (await import('./commands/destinations.ts')).destinations,
  events: async () => (await import('./commands/events.ts')).events,
  trace: async () => (await import('./commands/trace.ts')).trace,
  tail: async () => (await import('./commands/tail.ts')).tail,
  sources: async () => (await import('./commands/sources.ts')).sources,
  unicity: async () => (await import('./commands/unicity.ts')).unicity,
  send: async () => (await import('./commands/send.ts')).send,
  actions: async () => (await import('./commands/actions.ts')).actions,
  reload: async () => (await import('./commands/reload.ts')).reload,
  backup: async () => (await import('./commands/backup.ts')).backup,
};

const { version, description } = createRequire(import.meta.url)('../../package.json');
const program = new Command('postrider')
  .description(description)
  .version(version)
  .showSuggestionAfterError()
  .addHelpText(
    'after',
    '\nExit codes: 0 done, 1 failed, 2 a mistake in the command or the config, 3 the hub is out of reach.',
  )
  .exitOverride((error) => process.exit(error.exitCode === 0 ? 0 : EXIT.usage));

const named = Object.entries(COMMANDS).find(([name]) => name === process.argv[2]);
const loaders = named ? [named[1]] : Object.values(COMMANDS);
for (const register of await Promise.all(loaders.map((load) => load()))) register(program);

// A reader such as `head` may leave before the output ends.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : EXIT.failed));

try {
  await program.parseAsync();
} catch (error) {
  remark(messageOf(error));
  process.exitCode = error instanceof CommandError ? error.exitCode : EXIT.failed;
}
