import { program } from 'commander';
import setUpServices from '../../test/services/global-setup.ts';
import { formatFigure } from '../report.ts';
import { median } from '../statistics.ts';
import { SERVERS } from './servers.ts';
import { type Figures, type Load, runTrial } from './trial.ts';

const LOADS: Readonly<Record<string, Load>> = {
  'live-1': { subscribers: 1, mode: 'live', events: 100_000 },
  'live-100': { subscribers: 100, mode: 'live', events: 5000 },
  'replay-1': { subscribers: 1, mode: 'replaying', events: 100_000 },
  'replay-100': { subscribers: 100, mode: 'replaying', events: 5000 },
};

const options = program
  .description("Measures CometD beside faye's own server. It fails if an event is missing or doubled, never on a time.")
  .option('--cases <names...>', 'which to run', Object.keys(LOADS))
  .option(
    '--servers <names...>',
    'which to measure',
    SERVERS.map(({ name }) => name),
  )
  .option('--repeats <count>', 'trials of each server in each case', Number, 3)
  .option('--cpu-prof <folder>', "writes the servers' CPU profiles there, which slows them")
  .parse()
  .opts<{ cases: string[]; servers: string[]; repeats: number; cpuProf?: string }>();

const servers = options.servers.map(
  (name) => SERVERS.find((server) => server.name === name) ?? program.error(`There is no server ${name}.`),
);
const nodeFlags = options.cpuProf ? ['--cpu-prof', `--cpu-prof-dir=${options.cpuProf}`] : [];
const tearDown = servers.some(({ needsServices }) => needsServices) ? await setUpServices() : undefined;

console.log('| case | server | deliveries/s | range | x faye | CPU µs/delivery | peak MB |');
console.log('| --- | --- | --: | --: | --: | --: | --: |');
try {
  for (const name of options.cases) {
    const load = LOADS[name] ?? program.error(`There is no case ${name}.`);
    const trials = new Map(servers.map((server) => [server.name, [] as Figures[]]));
    // Servers take turns, so that a slow spell of the machine falls on them all.
    for (let repeat = 0; repeat < options.repeats; repeat++) {
      for (const server of servers) trials.get(server.name)?.push(await runTrial(server, load, nodeFlags));
    }
    const valuesOf = (server: string, heading = 'deliveries/s'): number[] =>
      trials.get(server)?.map((figures) => figures[heading] as number) ?? [];
    for (const server of trials.keys()) {
      const rates = valuesOf(server);
      const range = [Math.min(...rates), Math.max(...rates)].map(formatFigure).join(' to ');
      const others = ['CPU µs/delivery', 'peak MB'].map((heading) => formatFigure(median(valuesOf(server, heading))));
      const ratio = formatFigure(median(rates) / median(valuesOf('faye')));
      console.log(`| ${[name, server, formatFigure(median(rates)), range, ratio, ...others].join(' | ')} |`);
    }
  }
} finally {
  await tearDown?.();
}
