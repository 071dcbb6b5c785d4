import { type Command, Option } from 'commander';
import { counted } from '../../model/counts.ts';
import { examples, wholeNumber } from '../arguments.ts';
import { confirm, YES_OPTION } from '../confirm.ts';
import { type ConnectionOptions, connect, hubCommand } from '../connection.ts';
import { more, report } from '../output.ts';
import { chosenIds, requireFound, withEventIds } from '../selection.ts';
import { eventTable, setAsideTable } from '../views.ts';

type Paging = ConnectionOptions & { after: number; limit: number };

function withPaging(command: Command): Command {
  return command
    .option('--after <replay-id>', 'start after this replay ID; 0 starts at the oldest', wholeNumber, 0)
    .option('--limit <count>', 'how many to show', wholeNumber, 50);
}

const ACTIONS = [
  {
    action: 'apply',
    description: 'apply set-aside events over the records as they are now',
    verb: 'Apply',
    done: 'Applied',
  },
  { action: 'discard', description: 'give up on set-aside events', verb: 'Discard', done: 'Discarded' },
] as const;

function addAction(events: Command, { action, description, verb, done }: (typeof ACTIONS)[number]): void {
  withEventIds(hubCommand(events, `${action} <name>`, description), 'replay-ids')
    .option(...YES_OPTION)
    .addHelpText('after', examples(`events ${action} Opportunity 1042`, `events ${action} Opportunity --all`))
    .action(async (name: string, ids: number[], options: ConnectionOptions & { all?: boolean; yes?: boolean }) => {
      const { all = false, yes } = options;
      const replayIds = chosenIds(ids, all);
      const hub = await connect(options);
      const { total = 0, upTo } = all ? await hub.call('listSetAsideEvents', { name, limit: 1 }) : {};
      if (total > 0) await confirm(`${verb} ${counted(total, 'set-aside event')}?`, { yes, final: true });
      const result = await hub.call(`${action}SetAsideEvents`, { name, all, replayIds, upTo });
      report(options, result, ({ count }) => [`${done} ${counted(count, 'set-aside event')}.`]);
      requireFound(ids, result.count, 'set-aside event that this can take.');
    });
}

export function events(program: Command): void {
  const events = program.command('events').description('read a channel, and deal with events that were set aside');

  withPaging(hubCommand(events, 'list <name>', 'list the accepted events of an object or event type'))
    .addHelpText('after', examples('events list Opportunity', 'events list Order_Event__e --after 1042 --json'))
    .action(async (name: string, options: Paging) => {
      const { after, limit } = options;
      report(options, await (await connect(options)).call('listEvents', { name, after, limit }), ({ events, next }) =>
        events.length === 0 ? ['No events.'] : [...eventTable(events), '', `For later ones, add --after ${next}`],
      );
    });

  withPaging(hubCommand(events, 'set-aside <name>', 'list the events that wait to be applied or discarded'))
    .addHelpText('after', examples('events set-aside Opportunity'))
    .action(async (name: string, options: Paging) => {
      const { after, limit } = options;
      report(
        options,
        await (await connect(options)).call('listSetAsideEvents', { name, after, limit }),
        ({ events, total, next }) =>
          events.length === 0
            ? ['No events are set aside.']
            : [...setAsideTable(events), ...more(events.length, total, next)],
      );
    });

  for (const action of ACTIONS) addAction(events, action);

  hubCommand(events, 'rebase <name>', 'accept a log that no longer matches the store')
    .addOption(
      new Option('--from <where>', 'process the events that the log has now, or only new ones')
        .choices(['oldest', 'newest'])
        .default('oldest'),
    )
    .option(...YES_OPTION)
    .addHelpText('after', examples('events rebase Opportunity', 'events rebase Opportunity --from newest --yes'))
    .action(async (name: string, options: ConnectionOptions & { from: 'oldest' | 'newest'; yes?: boolean }) => {
      const { from, yes } = options;
      const hub = await connect(options);
      await confirm(
        `${from === 'oldest' ? 'Process' : 'Skip'} all that the log of ${name} has now, under new replay IDs?`,
        { yes, final: true },
      );
      report(options, await hub.call('rebaseEvents', { name, from }), ({ cursor }) => [
        `${name} goes on after replay ID ${cursor}.`,
      ]);
    });
}
