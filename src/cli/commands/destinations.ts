import type { Command } from 'commander';
import { examples } from '../arguments.ts';
import { type ConnectionOptions, connect, hubCommand } from '../connection.ts';
import { counted, report } from '../output.ts';
import { destinationTable } from '../views.ts';

export function destinations(program: Command): void {
  const destinations = program
    .command('destinations')
    .description('see, pause and resume destinations, and get their WSDL');

  hubCommand(destinations, 'list', 'list the destinations with their state and their queues')
    .addHelpText('after', examples('destinations list'))
    .action(async (options: ConnectionOptions) => {
      report(options, await (await connect(options)).call('listDestinations', {}), (result) =>
        destinationTable(result.destinations),
      );
    });

  const switches = [
    ['pause', 'stop sending; messages wait, and their deadlines stand still'],
    ['resume', 'send again, or probe a destination that is down'],
  ] as const;
  for (const [action, description] of switches) {
    hubCommand(destinations, `${action} <name>`, description)
      .addHelpText('after', examples(`destinations ${action} erp`))
      .action(async (name: string, options: ConnectionOptions) => {
        const result = await (await connect(options)).call(`${action}Destination`, { name });
        const state = result.state === 'down' ? 'being probed' : result.state;
        report(options, result, () => [
          `${result.name} is ${state}, with ${counted(result.pending, 'pending message')}.`,
        ]);
      });
  }

  hubCommand(destinations, 'wsdl <name>', 'print the contract from which to build a listener')
    .addHelpText('after', examples('destinations wsdl erp > erp.wsdl'))
    .action(async (name: string, options: ConnectionOptions) => {
      const wsdl = await (await connect(options)).call('destinationWsdl', { name });
      report(options, { wsdl }, () => [wsdl.trimEnd()]);
    });
}
