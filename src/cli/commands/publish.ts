import { type Command, InvalidArgumentError, Option } from 'commander';
import { counted, number } from '../../model/counts.ts';
import { MINUTE, type Milliseconds, parseDuration } from '../../model/duration.ts';
import { CHANGES } from '../../model/event.ts';
import { examples } from '../arguments.ts';
import { type ConnectionOptions, connect, hubCommand } from '../connection.ts';
import { CommandError, EXIT } from '../exit.ts';
import { report } from '../output.ts';
import type { PublishOptions, PublishResult } from '../publish/publish-file.ts';

function duration(text: string): Milliseconds {
  const parsed = parseDuration(text);
  if (parsed === undefined) throw new InvalidArgumentError('It must be a duration such as 30s or 5m.');
  return parsed;
}

function encoding(label: string): string {
  try {
    return new TextDecoder(label).encoding;
  } catch {
    throw new InvalidArgumentError('It must be an encoding such as utf-8, utf-16 or windows-1252.');
  }
}

function describeSuccess({ channel, rows, published }: PublishResult): string[] {
  if (rows === 0) return ['The file has no rows, so there was nothing to publish.'];
  if (published === 0) return [`Checked ${counted(rows, 'row')} and found no fault. Nothing was published.`];
  return [`Published ${counted(published, 'row')} to ${channel}.`];
}

function describeFailure({ file, rows, badRows, published, errors }: PublishResult, exitCode: number): string {
  const lines = errors.map(({ line, message }) => `${line ? `${file}, line ${line}: ` : ''}${message}`);
  if (badRows > 0) {
    const unlisted = badRows > new Set(errors.map(({ line }) => line)).size ? ' Only the first are listed.' : '';
    lines.push(`Found ${counted(badRows, 'bad row')} in ${number(rows)}.${unlisted}`);
  }
  // A request that got no answer may have been stored.
  const outcome =
    published === 0 && exitCode !== EXIT.unreachable
      ? 'Nothing was published.'
      : `The hub confirmed ${number(published)} of ${counted(rows, 'row')}. Run the same command again to finish.`;
  return [...lines, outcome].join('\n');
}

export function publish(program: Command): void {
  hubCommand(
    program,
    'publish <name> <file>',
    'publish the rows of a CSV, JSON or NDJSON file (- for standard input), if all are good',
  )
    .addOption(new Option('--snapshot', 'load existing records, firing no rule').conflicts('change'))
    .addOption(
      new Option('--change <kind>', 'what each row is (default: upsert with an Id, create without)').choices(CHANGES),
    )
    .option('--match <key>', "update the record that has each row's value of a declared key, or create one")
    .option('--dry-run', 'only check the file')
    .option(
      '--ignore <columns>',
      'columns to leave out, with commas between',
      (list, earlier: string[]) => [...earlier, ...list.split(',').map((name) => name.trim())],
      [],
    )
    .option('--encoding <name>', 'such as windows-1252 or utf-16', encoding, 'utf-8')
    .addOption(new Option('--decimal <mark>', 'for CSV numbers such as 1,234.5 or 1.234,5').choices(['point', 'comma']))
    .addOption(new Option('--dates <order>', 'for CSV dates such as 31/1/2027 or 1/31/2027').choices(['dmy', 'mdy']))
    .option('--label <text>', 'name this load: rows repeat an earlier run only under the same label')
    .addOption(
      new Option('--retry-for <duration>', 'how long to wait for a hub that stops answering')
        .argParser(duration)
        .default(5 * MINUTE, '5m'),
    )
    .addHelpText(
      'after',
      examples(
        'publish Opportunity history.csv --snapshot',
        'publish Opportunity amounts.csv --change update',
        'publish Opportunity from-erp.csv --match order_number',
        'publish Opportunity from-excel.csv --decimal comma --dates dmy --ignore Notes',
        'publish Order_Event__e - < events.ndjson',
      ),
    )
    .action(async (name: string, file: string, options: ConnectionOptions & PublishOptions) => {
      const { publishFile } = await import('../publish/publish-file.ts');
      const change = options.snapshot ? 'snapshot' : options.change;
      const { result, exitCode } = await publishFile(await connect(options), name, file, { ...options, change });
      if (exitCode !== 0 && !options.json) throw new CommandError(describeFailure(result, exitCode), exitCode);
      report(options, result, describeSuccess);
      process.exitCode = exitCode;
    });
}
