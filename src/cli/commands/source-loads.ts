import { setTimeout } from 'node:timers/promises';
import type { Command } from 'commander';
import { counted } from '../../model/counts.ts';
import { didYouMean } from '../../model/names.ts';
import { examples } from '../arguments.ts';
import { configOption, readConfig } from '../config-file.ts';
import { type ConnectionOptions, connect, hubCommand } from '../connection.ts';
import { CommandError, EXIT } from '../exit.ts';
import { print, report } from '../output.ts';
import { remark } from '../remark.ts';

async function load(name: string, object: string, options: ConnectionOptions & { wait: boolean }): Promise<void> {
  const hub = await connect(options);
  let view = await hub.call('startSourceLoad', { name, object });
  for (let told: string | null = null; options.wait && view.state === 'loading'; ) {
    if (view.fault && view.fault !== told) remark(`The source is failing, and keeps trying. ${view.fault}`);
    told = view.fault;
    await setTimeout(250);
    view = await hub.call('showSourceLoad', { name, object });
  }
  report(options, view, ({ state, rows, object }) => [
    state === 'done'
      ? `Read ${counted(rows, 'row')} of ${object}.`
      : `Loading ${object}. Follow it with: postrider sources list`,
  ]);
}

async function describe(name: string, objects: string[], options: { config: string; fields?: string }): Promise<void> {
  const { sources } = await readConfig(options.config);
  const source = sources.get(name);
  if (source?.type !== 'salesforce') {
    const choices = sources.all.filter(({ type }) => type === 'salesforce').map((other) => other.name);
    throw new CommandError(`There is no Salesforce source named ${name}. ${didYouMean(name, choices)}`, EXIT.usage);
  }
  const { writeConfig } = await import('../../sources/salesforce/write-config.ts');
  print(
    await writeConfig(
      source.login,
      objects,
      options.fields?.split(',').map((field) => field.trim()),
    ),
  );
}

export function addSourceLoads(sources: Command): void {
  hubCommand(sources, 'load <name> <object>', "load an object's rows from a Salesforce source, as a snapshot")
    .option('--no-wait', 'leave it to the hub, and end at once')
    .addHelpText('after', examples('sources load crm Opportunity'))
    .action(load);

  sources
    .command('describe <name> <objects...>')
    .description('print the config for objects or platform events, as a Salesforce source describes them')
    .option('--fields <names>', 'only these fields, with commas between them')
    .addOption(configOption())
    .addHelpText(
      'after',
      examples('sources describe crm Account Order_Event__e', 'sources describe crm Opportunity --fields Name,Amount'),
    )
    .action(describe);
}
