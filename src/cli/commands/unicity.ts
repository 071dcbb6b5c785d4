import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { type Command, Option } from 'commander';
import { counted } from '../../model/counts.ts';
import { messageOf } from '../../model/problem.ts';
import type { InputOf, OutputOf } from '../../operations/table.ts';
import { examples, wholeNumber } from '../arguments.ts';
import { confirm, YES_OPTION } from '../confirm.ts';
import { type Connection, type ConnectionOptions, connect, hubCommand } from '../connection.ts';
import { CommandError, EXIT } from '../exit.ts';
import { report } from '../output.ts';
import { remark } from '../remark.ts';
import { auditView, clashView, findingsView, mirrorView, repairView } from '../unicity-views.ts';

type Filter = Pick<InputOf<'listFindings'>, 'object' | 'key' | 'source' | 'state'>;

interface FindingsOptions extends ConnectionOptions, Omit<Filter, 'state'> {
  readonly state: 'open' | 'resolved' | 'all';
  readonly after?: string;
  readonly limit?: number;
  readonly csv?: string;
}

interface RepairOptions extends ConnectionOptions {
  readonly key?: string;
  readonly orderBy?: string[];
  readonly limit?: number;
  readonly apply?: boolean;
  readonly yes?: boolean;
}

const CSV_COLUMNS = ['id', 'source', 'object', 'key', 'keyType', 'value', 'rows', 'foundAt', 'resolvedAt'] as const;

async function exportFindings(hub: Connection, filter: Filter, file: string): Promise<void> {
  const { CSV_START, csvLines } = await import('../../model/csv.ts');
  const { duplicateWarningText } = await import('../../unicity/duplicate-warning.ts');
  const list = (after?: string): Promise<OutputOf<'listFindings'>> =>
    hub.call('listFindings', { ...filter, after, limit: 1000 });
  const affected = new Set<string>();
  // The file is not touched until the hub has answered.
  const first = await list();
  async function* lines(): AsyncGenerator<string> {
    yield CSV_START + csvLines([CSV_COLUMNS]);
    for (let page = first; ; page = await list(page.next)) {
      for (const { object, resolvedAt } of page.findings) if (!resolvedAt) affected.add(object);
      yield csvLines(
        page.findings.map(({ foundAt, resolvedAt, ...rest }) => {
          const row = { ...rest, foundAt: new Date(foundAt), resolvedAt: resolvedAt && new Date(resolvedAt) };
          return CSV_COLUMNS.map((column) => row[column]);
        }),
      );
      if (page.next === null) return;
    }
  }
  await pipeline(lines, file === '-' ? process.stdout : createWriteStream(file)).catch((error) => {
    throw error instanceof CommandError ? error : new CommandError(`Cannot write ${file}: ${messageOf(error)}`);
  });
  if (file !== '-') remark(`Wrote ${counted(first.total, 'finding')} to ${file}.`);
  for (const object of affected) remark(duplicateWarningText(object));
}

export function unicity(program: Command): void {
  const unicity = program.command('unicity').description('find, list and repair duplicate keys');

  hubCommand(unicity, 'audit [table]', "check the warehouse's keys now; exits with 1 if any finding is open")
    .addHelpText('after', examples('unicity audit', 'unicity audit CUSTOMERS --json'))
    .action(async (object: string | undefined, options: ConnectionOptions) => {
      const result = await (await connect(options)).call('audit', { object });
      report(options, result, auditView);
      if (result.openFindings + result.duplicatedValues + result.problems.length > 0) process.exitCode = EXIT.failed;
    });

  hubCommand(unicity, 'findings [id]', 'list or export duplicated key values, or show the rows of one side by side')
    .option('--object <name>', 'of this object or table')
    .option('--key <name>', 'of this key')
    .addOption(new Option('--source <source>', 'found there').choices(['stream', 'audit']))
    .addOption(new Option('--state <state>', 'in this state').choices(['open', 'resolved', 'all']).default('open'))
    .option('--after <id>', 'the next page')
    .option('--limit <count>', 'how many to show', wholeNumber)
    .addOption(
      new Option('--csv <file>', 'write them all to a file, or with - to the output').conflicts([
        'json',
        'after',
        'limit',
      ]),
    )
    .addHelpText('after', examples('unicity findings --object Opportunity', 'unicity findings --csv findings.csv'))
    .action(async (id: string | undefined, options: FindingsOptions) => {
      const { object, key, source, state, after, limit, csv } = options;
      if (id && csv) throw new CommandError('Give a finding or --csv, not both.', EXIT.usage);
      const hub = await connect(options);
      const filter = { object, key, source, state: state === 'all' ? undefined : state };
      if (id) report(options, await hub.call('showFinding', { id, limit }), clashView);
      else if (csv) await exportFindings(hub, filter, csv);
      else report(options, await hub.call('listFindings', { ...filter, after, limit }), findingsView);
    });

  hubCommand(unicity, 'repair <table>', 'show the duplicate rows that a repair would remove, and its SQL')
    .option('--key <name>', 'the key, if the table has several')
    .option('--order-by <columns...>', 'keep the first row in this order, such as "UPDATED_AT desc" ID')
    .option('--limit <count>', 'how many rows to show', wholeNumber)
    .option('--apply', 'move the rows to a backup table')
    .option(...YES_OPTION)
    .addHelpText(
      'after',
      examples(
        'unicity repair CUSTOMERS --key email --order-by "UPDATED_AT desc"',
        'unicity repair Opportunity --key Id --apply',
      ),
    )
    .action(async (object: string, options: RepairOptions) => {
      const hub = await connect(options);
      const { key, orderBy, limit, apply = false, yes } = options;
      const input = { object, key, orderBy, limit };
      if (apply && !yes && process.stdin.isTTY) {
        const { surplusRows, order } = await hub.call('previewRepair', input);
        const question = `Keep ${order}. Move ${counted(surplusRows, 'row')} of ${object} to a backup table?`;
        if (surplusRows > 0) await confirm(question, { final: false });
      }
      const result = await hub.call(apply ? 'applyRepair' : 'previewRepair', input);
      report(options, result, repairView);
      if (result.problems.length > 0) process.exitCode = EXIT.failed;
    });

  hubCommand(unicity, 'mirror', 'merge the waiting changes into the warehouse now')
    .option('--reload', 'merge every record, which puts back rows that were changed or removed there')
    .addHelpText('after', examples('unicity mirror'))
    .action(async (options: ConnectionOptions & { reload?: boolean }) => {
      const result = await (await connect(options)).call('mirrorNow', { reload: options.reload });
      report(options, result, mirrorView);
      if (result.problem) process.exitCode = EXIT.failed;
    });
}
