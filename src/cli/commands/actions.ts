import type { Command } from 'commander';
import { examples, wholeNumber } from '../arguments.ts';
import { type ConnectionOptions, connect, hubCommand } from '../connection.ts';
import { brief, report, table } from '../output.ts';

export function actions(program: Command): void {
  hubCommand(program, 'actions', 'list what admins have done, newest first')
    .option('--limit <count>', 'how many to show', wholeNumber, 50)
    .option('--after <id>', 'go back from this action')
    .addHelpText('after', examples('actions', 'actions --limit 1000 --json'))
    .action(async (options: ConnectionOptions & { limit: number; after?: string }) => {
      const { limit, after } = options;
      report(
        options,
        await (await connect(options)).call('listAdminActions', { limit, after }),
        ({ actions, next }) => [
          ...table(actions, {
            at: (action) => action.at,
            who: (action) => action.client,
            from: (action) => action.address,
            action: (action) => action.action,
            outcome: (action) => brief(action.outcome),
            input: (action) => action.input,
          }),
          ...(next ? ['', `For earlier ones, add --after ${next}`] : []),
        ],
      );
    });
}
