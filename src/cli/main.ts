#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Command } from 'commander';
import { messageOf } from '../model/problem.ts';
import { printable } from '../model/values.ts';
import { actions } from './commands/actions.ts';
import { backup } from './commands/backup.ts';
import { check } from './commands/check.ts';
import { destinations } from './commands/destinations.ts';
import { events } from './commands/events.ts';
import { init } from './commands/init.ts';
import { listen } from './commands/listen.ts';
import { messages } from './commands/messages.ts';
import { org } from './commands/org.ts';
import { publish } from './commands/publish.ts';
import { reload } from './commands/reload.ts';
import { send } from './commands/send.ts';
import { serve } from './commands/serve.ts';
import { sources } from './commands/sources.ts';
import { status } from './commands/status.ts';
import { tail } from './commands/tail.ts';
import { trace } from './commands/trace.ts';
import { unicity } from './commands/unicity.ts';
import { CommandError, EXIT } from './exit.ts';

// Each command imports what is heavy only when it runs, so that all of them start quickly.
const COMMANDS: readonly ((program: Command) => void)[] = [
  init,
  check,
  serve,
  publish,
  listen,
  status,
  messages,
  destinations,
  events,
  trace,
  tail,
  sources,
  org,
  unicity,
  send,
  actions,
  reload,
  backup,
];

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
for (const register of COMMANDS) register(program);

// A reader such as `head` may leave before the output ends.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : EXIT.failed));

try {
  await program.parseAsync();
} catch (error) {
  process.stderr.write(`${printable(messageOf(error))}\n`);
  process.exitCode = error instanceof CommandError ? error.exitCode : EXIT.failed;
}
