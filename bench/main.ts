import { availableParallelism, cpus } from 'node:os';
import { resolve } from 'node:path';
import { InvalidArgumentError, program } from 'commander';
import { messageOf } from '../src/model/problem.ts';
import { BACKLOG_CASES } from './backlog-cases.ts';
import { CALLOUT_CASES } from './callout-cases.ts';
import { type Case, CASES as MAIN_CASES } from './cases.ts';
import { CONTENDERS, type Contender } from './contenders.ts';
import { formatFigure, type Result, report } from './report.ts';
import { runTrial } from './trial.ts';
import { WIDE_CASES } from './wide-cases.ts';

interface Options {
  readonly cases?: readonly Case[];
  readonly contenders?: readonly Contender[];
  readonly scale: number;
  readonly repeats: number;
  readonly cpuProf?: string;
}

const CASES = [...MAIN_CASES, ...BACKLOG_CASES, ...WIDE_CASES, ...CALLOUT_CASES];

const namesOf = (table: readonly { name: string }[]): string => table.map(({ name }) => name).join(', ');

function chosenFrom<Row extends { name: string }>(table: readonly Row[]): (list: string) => readonly Row[] {
  return (list) => {
    if (list === 'all') return table;
    const names = new Set(list.split(','));
    const rows = table.filter(({ name }) => names.has(name));
    if (rows.length < names.size) throw new InvalidArgumentError(`Choose from ${namesOf(table)}, or all.`);
    return rows;
  };
}

function positive(text: string): number {
  if (!(Number(text) > 0)) throw new InvalidArgumentError('It must be a number above 0.');
  return Number(text);
}

const options = program
  .name('npm run bench --')
  .description('Measures the hub beside its peers. It fails if a message is missing or doubled, and never on a time.')
  .option('--cases <names>', `all, or some of ${namesOf(CASES)} (default: usual)`, chosenFrom(CASES))
  .option('--contenders <names>', `some of ${namesOf(CONTENDERS)} (default: all)`, chosenFrom(CONTENDERS))
  .option('--scale <factor>', 'multiplies the size of every load and warm-up', positive, 1)
  .option('--repeats <count>', 'trials of each contender in each case', positive, 3)
  .option('--cpu-prof <folder>', "writes the hub's CPU profiles there, which slows it")
  .parse()
  .opts<Options>();
const { cases = CASES.slice(0, 1), contenders = CONTENDERS, scale, repeats, cpuProf } = options;

// Exiting in good order ends the servers.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}.`);
console.log(`Medians of ${repeats} trials at scale ${scale}.\n`);

const all: Result[] = [];
for (const benchCase of cases) {
  const entrants = contenders.filter((contender) => contender.isHub || !benchCase.hubOnly);
  const results = entrants.map((contender): Result => ({ benchCase, contender, trials: [] }));
  // Contenders take turns, so that a slow spell of the machine falls on them all.
  for (let repeat = 1; repeat <= repeats; repeat++) {
    for (const { contender, trials } of results) {
      const trial = `${benchCase.name}, ${contender.name}, trial ${repeat}`;
      const figures = await runTrial(benchCase, contender, { scale, profiles: cpuProf && resolve(cpuProf) }).catch(
        (error) => program.error(`${trial} failed. ${messageOf(error)}`),
      );
      trials.push(figures);
      const shown = Object.entries(figures).map(([heading, value]) => `${formatFigure(value)} ${heading}`);
      console.error(`${trial}: ${shown.join(', ')}`);
    }
  }
  all.push(...results);
  if (results.length > 0) console.log(`\n${report(benchCase, all)}`);
}
