import type { Command } from 'commander';
import type { Config } from '../../config/config.ts';
import { ConfigError } from '../../config/config-error.ts';
import type { OutboundMessageDestination } from '../../config/destination.ts';
import type { Difference } from '../../delivery/outbound-message/compare-wsdl.ts';
import { counted } from '../../model/counts.ts';
import { Names } from '../../model/names.ts';
import { examples, JSON_OPTION } from '../arguments.ts';
import { configOption, readConfig } from '../config-file.ts';
import { CommandError, EXIT } from '../exit.ts';
import { report } from '../output.ts';
import { readWsdlFile } from '../wsdl-file.ts';

interface Options {
  readonly config: string;
  readonly wsdl?: string;
  readonly destination?: string;
  readonly sample?: boolean;
  readonly json?: boolean;
}

function chooseDestination(config: Config, { config: file, destination: name }: Options): OutboundMessageDestination {
  const candidates = new Names(
    config.destinations.all.filter((destination) => destination.type === 'outbound-message'),
  );
  const chosen = name ? candidates.get(name) : candidates.all.length === 1 && candidates.all[0];
  if (chosen) return chosen;
  const problem = name
    ? `${file} has no outbound-message destination named ${name}.`
    : 'Name the outbound-message destination to compare with --destination.';
  throw new CommandError(`${problem} ${candidates.hint(name ?? '')}`, EXIT.usage);
}

function verdict(subject: string, differences: readonly Difference[]): string {
  const count = (level: string): number => differences.filter((difference) => difference.level === level).length;
  return `${subject}: ${counted(count('error'), 'error')}, ${counted(count('warning'), 'warning')}.`;
}

async function run(options: Options): Promise<void> {
  if (options.destination && !options.wsdl) throw new CommandError('--destination needs --wsdl.', EXIT.usage);
  const config = await readConfig(options.config).catch((error: Error) => {
    if (options.json && error.cause instanceof ConfigError) {
      report(options, { ok: false, mistakes: error.cause.mistakes, differences: [] }, () => []);
    }
    throw error;
  });
  const lines = [`${options.config} is valid.`];
  let differences: Difference[] = [];
  if (options.wsdl) {
    const destination = chooseDestination(config, options);
    const { compareWithWsdl } = await import('../../delivery/outbound-message/compare-wsdl.ts');
    differences = compareWithWsdl(destination, readWsdlFile(options.wsdl));
    const findings = differences.map(({ level, message }) => `${level.padEnd(7)}  ${message}`);
    lines.push('', ...findings, '', verdict(`${destination.name} against ${options.wsdl}`, differences));
  }
  const sampler = options.sample ? await import('../sample-sources.ts') : undefined;
  const samples = await sampler?.sampleSources(config);
  if (sampler && samples) lines.push('', ...sampler.describeSamples(samples));
  const ok = differences.every(({ level }) => level !== 'error') && (samples ?? []).every((sample) => sample.ok);
  report(options, { ok, mistakes: [], differences, samples }, () => lines);
  if (!ok) process.exitCode = EXIT.failed;
}

export function check(program: Command): void {
  program
    .command('check')
    .description("validate the config, and compare a destination with its listener's WSDL")
    .addOption(configOption())
    .option('--wsdl <file>', 'the WSDL that the listener was built from')
    .option('--destination <name>', 'the destination to compare (default: the only one)')
    .option('--sample', 'read a little of each source, and show what is mapped, ignored and missing')
    .option(...JSON_OPTION)
    .addHelpText(
      'after',
      examples('check', 'check --sample', 'check --wsdl workflowOutboundMessage.wsdl --destination erp'),
    )
    .action(run);
}
