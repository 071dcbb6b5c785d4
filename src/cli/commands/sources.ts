import type { Command } from 'commander';
import { counted } from '../../model/counts.ts';
import { Names } from '../../model/names.ts';
import { examples, wholeNumber } from '../arguments.ts';
import { confirm, YES_OPTION } from '../confirm.ts';
import { type ConnectionOptions, connect, hubCommand } from '../connection.ts';
import { CommandError } from '../exit.ts';
import { flagged, more, relative, report, table } from '../output.ts';
import { chosenIds, requireFound, withEventIds } from '../selection.ts';
import { sourceTable } from '../views.ts';
import { addSourceLoads } from './source-loads.ts';

type Choice = ConnectionOptions & { all?: boolean; yes?: boolean };

function actionCommand(sources: Command, action: string, description: string): Command {
  return withEventIds(hubCommand(sources, `${action} <name>`, description), 'ids').addHelpText(
    'after',
    examples(`sources ${action} shop 7 8`, `sources ${action} shop --all`),
  );
}

export function sources(program: Command): void {
  const sources = program.command('sources').description('see what feeds the hub, and deal with what it cannot read');

  hubCommand(sources, 'list', 'say how far each source has read')
    .addHelpText('after', examples('sources list', 'sources list --json'))
    .action(async (options: ConnectionOptions) => {
      report(options, await (await connect(options)).call('listSources', {}), ({ sources }) => {
        if (sources.length === 0) return ['No sources are configured.'];
        const rows = sourceTable(sources);
        const problems = flagged(sources.flatMap((source) => source.problems));
        return problems.length > 0 ? [...rows, '', ...problems] : rows;
      });
    });

  hubCommand(sources, 'unread <name>', 'list the events that a source could not read; --json has their content')
    .option('--after <id>', 'start after this ID', wholeNumber, 0)
    .option('--limit <count>', 'how many to show', wholeNumber, 50)
    .addHelpText('after', examples('sources unread shop', 'sources unread shop --json'))
    .action(async (name: string, options: ConnectionOptions & { after: number; limit: number }) => {
      const { after, limit } = options;
      const result = await (await connect(options)).call('listUnreadEvents', { name, after, limit });
      report(options, result, ({ events, total, next }) => {
        if (events.length === 0) return ['No events are unread.'];
        const rows = table(events, {
          id: (event) => String(event.id),
          position: (event) => `${event.part}@${event.offset}`,
          met: (event) => relative(event.at),
          reason: (event) => event.reason,
        });
        return [...rows, ...more(events.length, total, next)];
      });
    });

  actionCommand(sources, 'retry', 'read unread events again, with the config as it is now').action(
    async (name: string, ids: number[], options: Choice) => {
      const input = { name, all: options.all, ids: chosenIds(ids, options.all) };
      const result = await (await connect(options)).call('retryUnreadEvents', input);
      const { count, failed, waiting } = result;
      report(options, result, () => [
        `Took in ${counted(count, 'event')}.`,
        ...(waiting > 0 ? [`The source is still working through ${counted(waiting, 'event')}.`] : []),
      ]);
      if (failed > 0)
        throw new CommandError(`${counted(failed, 'event')} failed again. See why: postrider sources unread ${name}`);
      requireFound(ids, count + waiting, 'unread event.');
    },
  );

  actionCommand(sources, 'discard', 'give up on unread events')
    .option(...YES_OPTION)
    .action(async (name: string, ids: number[], options: Choice) => {
      const input = { name, all: options.all, ids: chosenIds(ids, options.all) };
      const hub = await connect(options);
      const { sources = [] } = input.all ? await hub.call('listSources', {}) : {};
      const { unread: total = 0, upTo } = new Names(sources).get(name) ?? {};
      if (total > 0) await confirm(`Discard ${counted(total, 'unread event')}?`, { yes: options.yes, final: true });
      const result = await hub.call('discardUnreadEvents', { ...input, upTo });
      report(options, result, ({ count }) => [`Discarded ${counted(count, 'unread event')}.`]);
      requireFound(ids, result.count, 'unread event.');
    });

  addSourceLoads(sources);
}
