import { type Command, InvalidArgumentError } from 'commander';
import { counted } from '../../model/counts.ts';
import { examples } from '../arguments.ts';
import { type ConnectionOptions, connect, hubCommand } from '../connection.ts';
import { EXIT } from '../exit.ts';
import { part, report } from '../output.ts';
import { destinationTable } from '../views.ts';

function assignment(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ''] = /^(\w+)=(.*)$/s.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError('It must be a field and a value, such as Name=Acme.');
  return { ...earlier, [name]: value };
}

const side = (title: string, text: string | null): string[] =>
  part(title, text?.length ?? 0, text?.split(/\r?\n/) ?? []);

export function destinations(program: Command): void {
  const destinations = program
    .command('destinations')
    .description('see, test, pause and resume destinations, and get their WSDL');

  hubCommand(destinations, 'list', 'list the destinations with their state and their queues')
    .addHelpText('after', examples('destinations list'))
    .action(async (options: ConnectionOptions) => {
      report(options, await (await connect(options)).call('listDestinations', {}), (result) =>
        destinationTable(result.destinations),
      );
    });

  hubCommand(destinations, 'test <name>', 'send a sample for real, and show the request and the reply')
    .option('--id <id>', "the sample record's ID")
    .option('--set <field=value>', 'a value in place of the made-up one (may be repeated)', assignment)
    .addHelpText('after', examples('destinations test erp', 'destinations test erp --set Name=Acme --set Amount=12.5'))
    .action(async (name: string, options: ConnectionOptions & { id?: string; set?: Record<string, string> }) => {
      const result = await (await connect(options)).call('testDestination', {
        name,
        id: options.id,
        fields: options.set,
      });
      report(options, result, ({ delivered, code, reason, durationMs, request, reply }) => [
        ...[...side('Request', request), ...side('Reply', reply), ''].slice(1),
        delivered
          ? `${name} took the sample in ${durationMs} ms.`
          : `${name} did not take the sample (${code}). ${reason}`,
      ]);
      if (!result.delivered) process.exitCode = EXIT.failed;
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
