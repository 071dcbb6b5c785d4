import type { Command } from 'commander';
import type { Counted } from '../../messages/confirmation.ts';
import { counted } from '../../model/counts.ts';
import { MESSAGE_ACTIONS, type MessageAction } from '../../operations/message-actions.ts';
import { withProgress } from '../../operations/progress.ts';
import { examples } from '../arguments.ts';
import { confirm, YES_OPTION } from '../confirm.ts';
import { type ConnectionOptions, connect, hubCommand } from '../connection.ts';
import { CommandError, EXIT } from '../exit.ts';
import { type Filters, filtersOf, withFilters } from '../message-filters.ts';
import { report } from '../output.ts';
import { Progress } from '../progress.ts';
import { remark } from '../remark.ts';
import { requireFound } from '../selection.ts';

const sumOf = (counts: Counted[][] = []): number => counts.flat().reduce((sum, { count }) => sum + count, 0);

function addAction(messages: Command, { name, description, verb, done, takes, final }: MessageAction): void {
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

      const countByState = (): Promise<Counted[][]> =>
        Promise.all(
          states.map(async (state) => (await hub.call('listMessages', { ...filters, state, limit: 1 })).counts),
        );
      const countLeft = async (): Promise<number> => sumOf(await countByState());
      const watched = process.stderr.isTTY && filters.search === undefined;
      const counts = ids.length === 0 && (watched || !options.yes) ? await countByState() : undefined;
      const total = sumOf(counts);

      const act = async (): Promise<number> => {
        const asked = options.yes ? undefined : counts;
        // The hub discards nothing without a filter, so --all names the states. Followers go before what they wait for.
        const selections = unfiltered
          ? states.map((state, index) => ({ state, confirmed: asked?.[index] }))
          : [{ ...filters, ids: ids.length > 0 ? ids : undefined, confirmed: asked?.flat() }];
        let count = 0;
        for (const selection of selections) {
          const acting =
            name === 'requeue'
              ? hub.call('requeueMessages', { ...selection, fresh: options.fresh })
              : hub.call(`${name}Messages`, selection);
          const result = await acting.catch((error) => {
            if (count > 0) remark(`${done} ${counted(count, kind)}. As for the rest:`);
            throw error;
          });
          count += result.count;
        }
        return count;
      };

      if (total > 0) await confirm(`${verb} ${counted(total, kind)}?`, { yes: options.yes, final });
      const progress = new Progress(process.stderr);
      const show = (changed: number): void => progress.show(done, changed, changed / total);
      const count = await (watched && total > 0 ? withProgress(act(), total, countLeft, show) : act()).finally(() =>
        progress.clear(),
      );
      report(options, { count }, () => [`${done} ${counted(count, kind)}.`]);
      requireFound(ids, count, `${kind} that this can take. See: postrider messages show ID`);
    },
  );
}

export function addMessageActions(messages: Command): void {
  for (const action of MESSAGE_ACTIONS) addAction(messages, action);
}
