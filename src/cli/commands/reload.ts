import type { Command } from 'commander';
import { examples } from '../arguments.ts';
import { type ConnectionOptions, connect, hubCommand } from '../connection.ts';
import { report } from '../output.ts';

export function reload(program: Command): void {
  hubCommand(program, 'reload', 'make a running hub read its config file again, as SIGHUP does')
    .addHelpText('after', examples('reload'))
    .action(async (options: ConnectionOptions) => {
      report(options, await (await connect(options)).call('reloadConfig', {}), () => [
        'The hub has reloaded its config.',
      ]);
    });
}
