import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Option, program } from 'commander';
import { formatFigure } from '../report.ts';
import { API_JOBS } from './api-jobs.ts';
import { DEALS } from './deals.ts';
import { FLOW_JOBS } from './flow-jobs.ts';
import { type Job, Rig } from './rig.ts';

const JOBS = { ...API_JOBS, ...FLOW_JOBS };

const options = program
  .description("Times Salesforce's APIs, the sources and the mirror. It fails on a wrong result, never on a time.")
  .addOption(new Option('--jobs <names...>', 'which to run').choices(Object.keys(JOBS)))
  .addOption(
    new Option('--records <kind>', 'of 8 fields, of 200, or of 50 KB').choices(Object.keys(DEALS)).default('usual'),
  )
  .option('--scale <factor>', 'multiplies the number of records', Number, 1)
  .option('--keep <folder>', 'keeps the loaded records there, for later runs of the same build')
  .option('--cpu-prof <folder>', "writes the hubs' CPU profiles there, which slows them")
  .parse()
  .opts<{ jobs?: string[]; records: keyof typeof DEALS; scale: number; keep?: string; cpuProf?: string }>();

const deals = DEALS[options.records];
const size = Math.ceil(deals.count * options.scale);
const stocks = options.keep ?? (await mkdtemp(join(tmpdir(), 'postrider-bench-')));
const rig = new Rig(deals, size, join(stocks, `${options.records}-${size}`));

console.log(`The hub has ${formatFigure(rig.count)} ${options.records} records.\n`);
console.log('| job | records | seconds | a second | CPU µs each | peak MB |\n| --- | --: | --: | --: | --: | --: |');
try {
  for (const name of options.jobs ?? Object.keys(JOBS)) {
    const job = JOBS[name] as Job;
    if (options.cpuProf) rig.nodeFlags = ['--cpu-prof', `--cpu-prof-dir=${join(options.cpuProf, name)}`];
    const count = await job.run(rig);
    const { seconds, cpu, megabytes } = rig.figures;
    console.log(
      `| ${[job.title, ...[count, seconds, count / seconds, (1000 * cpu) / count, megabytes].map(formatFigure)].join(' | ')} |`,
    );
    await rig.clear();
  }
} finally {
  await rig.clear();
  if (!options.keep) await rm(stocks, { recursive: true, force: true });
}
