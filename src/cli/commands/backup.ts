import type { Command } from 'commander';
import type { Contents } from '../../backup/format.ts';
import { counted } from '../../model/counts.ts';
import { tuneHeap } from '../../runtime/heap.ts';
import { examples } from '../arguments.ts';
import { configOption, readConfig } from '../config-file.ts';
import { report } from '../output.ts';

interface Options {
  readonly config: string;
  readonly json?: boolean;
  readonly check?: boolean;
  readonly move?: boolean;
}

function summary({ rows, events, takenAt }: Contents): string {
  return `${counted(rows.records ?? 0, 'record')} and ${counted(events, 'event')}, as of ${takenAt}`;
}

async function runBackup(file: string, options: Options): Promise<void> {
  tuneHeap();
  const [config, { withSite }, { takeBackup }] = await Promise.all([
    readConfig(options.config),
    import('../backup-site.ts'),
    import('../../backup/take-backup.ts'),
  ]);
  // Stopping this way removes the unfinished file.
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort());
  const contents = await withSite(config, 'read', (site) => takeBackup(site, file, stop.signal)).catch((error) => {
    throw stop.signal.aborted ? new Error('The backup was stopped, and left no file.') : error;
  });
  report(options, contents, () => [`Wrote ${file}, with ${summary(contents)}.`]);
}

async function runRestore(file: string, options: Options): Promise<void> {
  tuneHeap();
  const config = options.check ? undefined : await readConfig(options.config);
  const [{ checkBackupFile }, { STORE_MIGRATIONS }] = await Promise.all([
    import('../../backup/read-file.ts'),
    import('../../store/schema.ts'),
  ]);
  const checked = await checkBackupFile(file, STORE_MIGRATIONS.length);
  const { contents } = checked;
  if (!config) return report(options, contents, () => [`${file} is whole, with ${summary(contents)}.`]);

  const [{ withSite }, { restoreBackup }] = await Promise.all([
    import('../backup-site.ts'),
    import('../../backup/restore.ts'),
  ]);
  await withSite(config, 'write', (site) => restoreBackup(site, checked, options));
  report(options, contents, () => [
    `Restored ${summary(contents)}.`,
    options.move
      ? 'Replay IDs go on where they stopped, so never start the original hub again.'
      : 'Replay IDs jump ahead, so none is used twice. Make sure that the original hub is stopped.',
    `Start this one with: postrider serve --config ${options.config}`,
  ]);
}

export function backup(program: Command): void {
  program
    .command('backup <file>')
    .description("write the hub's store and log to one file, whether or not it is running")
    .option('--json', 'print JSON, for scripts')
    .addOption(configOption())
    .addHelpText('after', examples('backup monday.backup'))
    .action(runBackup);

  program
    .command('restore <file>')
    .description('fill the empty store and log that the config names from a backup')
    .option('--move', 'let replay IDs go on without a jump: only if no hub has run on this data since the backup')
    .addOption(program.createOption('--check', 'only check that the file is whole').conflicts('move'))
    .option('--json', 'print JSON, for scripts')
    .addOption(configOption())
    .addHelpText(
      'after',
      examples('restore monday.backup', 'restore --check monday.backup', 'restore --move last.backup -c cluster.yaml'),
    )
    .action(runRestore);
}
