import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { type Command, Option } from 'commander';
import type { MessageState } from '../../messages/finder.ts';
import { messageOf } from '../../model/problem.ts';
import type { InputOf, OutputOf } from '../../operations/table.ts';
import { examples, wholeNumber } from '../arguments.ts';
import { type ConnectionOptions, connect, hubCommand } from '../connection.ts';
import { CommandError } from '../exit.ts';
import { type Filters, filtersOf, withFilters } from '../message-filters.ts';
import { details, more, part, relative, report, table } from '../output.ts';
import { messageTable } from '../views.ts';
import { addMessageActions } from './message-actions.ts';

const WAITING: readonly MessageState[] = ['pending', 'held', 'dead'];
const STATES: readonly MessageState[] = [...WAITING, 'superseded', 'delivered', 'discarded'];

function describeMessage(message: OutputOf<'showMessage'>): string[] {
  const { id, destination, record, state, reason, change, replayId, rules, fields, requests } = message;
  const times = {
    Published: message.createdAt,
    'Next try': relative(message.nextAttemptAt),
    Deadline: message.deadline,
  };
  const reply = requests.findLast((request) => request.reply)?.reply;
  return [
    ...details({ Message: id, Destination: destination, Record: record, State: state, Reason: reason }),
    '',
    ...details({ Change: change, 'Replay ID': replayId, Rules: rules.join(', '), ...times }),
    ...part('Record', Object.keys(fields).length, details(fields)),
    ...part(
      'Attempts',
      requests.length,
      table(requests, {
        at: (request) => request.at,
        ms: (request) => request.milliseconds,
        batch: (request) => request.batchSize,
        status: (request) => request.status,
        result: (request) => request.reason ?? 'delivered',
      }),
    ),
    ...part('Last failed reply', reply?.length ?? 0, reply?.split('\n') ?? []),
  ];
}

function describeGroups({ groups }: OutputOf<'groupMessages'>): string[] {
  if (groups.length === 0) return ['No messages are waiting.'];
  return table(groups, {
    state: (group) => group.state,
    destination: (group) => group.destination,
    code: (group) => group.code,
    messages: (group) => group.count,
    oldest: (group) => relative(group.oldestAt),
    reason: (group) => group.reason,
  });
}

async function exportMessages(options: ConnectionOptions & Filters & { output?: string }): Promise<void> {
  const { output } = options;
  const { body } = await (await connect(options)).open('exportMessages', filtersOf(options));
  await pipeline(body, output ? createWriteStream(output) : process.stdout).catch((error) => {
    throw new CommandError(`The export is not complete: ${messageOf(error)}`);
  });
}

export function messages(program: Command): void {
  const messages = program.command('messages').description('see what is waiting, and send it again or give up on it');

  withFilters(hubCommand(messages, 'list', 'list messages, oldest first'), STATES)
    .option('--limit <count>', 'how many to show', wholeNumber, 50)
    .option('--after <id>', 'start after this message')
    .addHelpText('after', examples('messages list --state dead', 'messages list --destination erp --record 42 --json'))
    .action(async (options: ConnectionOptions & Filters & { limit: number; after?: string }) => {
      const { limit, after } = options;
      const result = await (await connect(options)).call('listMessages', { ...filtersOf(options), limit, after });
      report(options, result, ({ messages, total, next }) =>
        messages.length === 0
          ? ['No messages match.']
          : [...messageTable(messages), ...more(messages.length, total, next)],
      );
    });

  hubCommand(messages, 'show <id>', 'show a message with its values and every attempt')
    .addHelpText('after', examples('messages show 04lAb3xZ0000001IAA'))
    .action(async (id: string, options: ConnectionOptions) => {
      report(options, await (await connect(options)).call('showMessage', { id }), describeMessage);
    });

  hubCommand(messages, 'causes', 'count the waiting messages by destination and cause')
    .addOption(new Option('-s, --state <state>', 'only in this state').choices(WAITING))
    .option('-d, --destination <name>', 'only to this destination')
    .addHelpText('after', examples('messages causes', 'messages causes --state dead'))
    .action(async (options: ConnectionOptions & InputOf<'groupMessages'>) => {
      const { state, destination } = options;
      report(options, await (await connect(options)).call('groupMessages', { state, destination }), describeGroups);
    });

  withFilters(hubCommand(messages, 'export', 'write messages with their values as CSV'), STATES)
    .option('-o, --output <file>', 'where to write (default: standard output)')
    .addHelpText('after', examples('messages export --state dead --output dead.csv'))
    .action(exportMessages);

  addMessageActions(messages);
}
