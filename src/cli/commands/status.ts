import type { Command } from 'commander';
import { examples } from '../arguments.ts';
import { type ConnectionOptions, connect, hubCommand } from '../connection.ts';
import { EXIT } from '../exit.ts';
import { counted, report, table } from '../output.ts';
import { destinationTable } from '../views.ts';

export function status(program: Command): void {
  hubCommand(program, 'status', 'say whether anything is wrong, and what is waiting')
    .option('--check', 'exit with 1 if anything needs an admin')
    .addHelpText('after', examples('status', 'status --check --json'))
    .action(async (options: ConnectionOptions & { check?: boolean }) => {
      const result = await (await connect(options)).call('status', {});
      report(options, result, ({ problems, channels, destinations, openFindings, nodes }) => [
        ...table(channels, {
          channel: (channel) => channel.name,
          'replay id': (channel) => String(channel.replayId),
          lag: (channel) => channel.lag,
          applied: (channel) => channel.applied,
          repeats: (channel) => channel.repeats,
          stale: (channel) => channel.stale,
          'set aside': (channel) => channel.setAside,
        }),
        '',
        ...destinationTable(destinations),
        '',
        `${counted(nodes.length, 'node')}, ${counted(openFindings, 'duplicated key value')}.`,
        ...(problems.length > 0 ? problems.map((problem) => `! ${problem}`) : ['Nothing is down, dead or set aside.']),
      ]);
      if (options.check && result.problems.length > 0) process.exitCode = EXIT.failed;
    });
}
