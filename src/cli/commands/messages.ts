import { type Command, Option } from 'commander';
import type { MessageState } from '../../messages/finder.ts';
import type { OutputOf } from '../../operations/table.ts';
import { examples, wholeNumber } from '../arguments.ts';
import { confirm, YES_OPTION } from '../confirm.ts';
import { type ConnectionOptions, connect, hubCommand } from '../connection.ts';
import { CommandError, EXIT } from '../exit.ts';
import { counted, details, more, part, relative, report, table } from '../output.ts';
import { messageTable } from '../views.ts';

interface Filters {
  readonly state?: MessageState;
  readonly destination?: string;
  readonly record?: string;
  readonly code?: string;
}

interface Action {
  readonly name: 'requeue' | 'retry' | 'release' | 'discard';
  readonly description: string;
  readonly verb: string;
  readonly done: string;
  readonly takes: readonly MessageState[];
  readonly final: boolean;
}

const ACTIONS: readonly Action[] = [
  {
    name: 'retry',
    description: 'try pending messages now',
    verb: 'Retry',
    done: 'Retrying',
    takes: ['pending'],
    final: false,
  },
  {
    name: 'requeue',
    description: 'send dead letters again',
    verb: 'Re-queue',
    done: 'Re-queued',
    takes: ['dead'],
    final: false,
  },
  {
    name: 'release',
    description: 'send held messages as they are',
    verb: 'Release',
    done: 'Released',
    takes: ['held'],
    final: true,
  },
  {
    name: 'discard',
    description: 'give up on waiting messages',
    verb: 'Discard',
    done: 'Discarded',
    takes: ['pending', 'held', 'dead'],
    final: true,
  },
];

function withFilters(command: Command, states: readonly MessageState[]): Command {
  return command
    .addOption(new Option('-s, --state <state>', 'only in this state').choices(states))
    .option('-d, --destination <name>', 'only to this destination')
    .option('-r, --record <id>', 'only of this record')
    .option('--code <code>', 'only with this kind of failure or hold, such as timeout or duplicate-key');
}

function filtersOf({ state, destination, record, code }: Filters): Filters {
  return { state, destination, record, code };
}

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

function addAction(messages: Command, { name, description, verb, done, takes, final }: Action): void {
  const command = withFilters(hubCommand(messages, `${name} [ids...]`, description), takes)
    .option('--all', 'all of them, when no ID or filter is given')
    .option(...YES_OPTION)
    .addHelpText('after', examples(`messages ${name} 04lAb3xZ0000001IAA`, `messages ${name} --destination erp --yes`));
  if (name === 'requeue') command.option('--fresh', "send each record's current values instead");

  command.action(
    async (ids: string[], options: ConnectionOptions & Filters & { all?: boolean; yes?: boolean; fresh?: boolean }) => {
      const filters = filtersOf(options);
      const unfiltered = ids.length === 0 && Object.values(filters).every((value) => value === undefined);
      if (unfiltered && !options.all)
        throw new CommandError('Give message IDs, a filter such as --destination, or --all.', EXIT.usage);
      const hub = await connect(options);
      const states = filters.state ? [filters.state] : takes;
      const kind = `${states.length > 1 ? 'waiting' : states[0]} message`;

      if (ids.length === 0 && !options.yes) {
        const lists = await Promise.all(
          states.map((state) => hub.call('listMessages', { ...filters, state, limit: 1 })),
        );
        const total = lists.reduce((sum, list) => sum + list.total, 0);
        if (total > 0) await confirm(`${verb} ${counted(total, kind)}?`, { final });
      }
      let count = 0;
      // The hub discards nothing without a filter, so --all names the states. Followers go before what they wait for.
      for (const state of unfiltered ? states : [filters.state]) {
        const selection = { ...filters, state, ids: ids.length > 0 ? ids : undefined };
        const result = await (name === 'requeue'
          ? hub.call('requeueMessages', { ...selection, fresh: options.fresh })
          : hub.call(`${name}Messages`, selection));
        count += result.count;
      }
      report(options, { count }, () => [`${done} ${counted(count, kind)}.`]);
      const missed = new Set(ids).size - count;
      if (missed > 0)
        throw new CommandError(
          `${counted(missed, 'ID')} named no ${kind} that this can take. See: postrider messages show ID`,
        );
    },
  );
}

export function messages(program: Command): void {
  const messages = program.command('messages').description('see what is waiting, and send it again or give up on it');

  withFilters(hubCommand(messages, 'list', 'list messages, oldest first'), [
    'pending',
    'held',
    'dead',
    'superseded',
    'delivered',
    'discarded',
  ])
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

  for (const action of ACTIONS) addAction(messages, action);
}
