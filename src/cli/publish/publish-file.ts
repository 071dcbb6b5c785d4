import type { Channel } from '../../model/channel.ts';
import { counted } from '../../model/counts.ts';
import { formatDuration, type Milliseconds } from '../../model/duration.ts';
import { Names } from '../../model/names.ts';
import type { Connection } from '../connection.ts';
import { CommandError, EXIT } from '../exit.ts';
import { Progress } from '../progress.ts';
import { remark } from '../remark.ts';
import { BlankingGuard } from './blanking-guard.ts';
import { type CheckOptions, checkFile } from './check-file.ts';
import { openInput } from './input.ts';
import { lookUpIn } from './look-up.ts';
import { keyToMatch, Matcher } from './matcher.ts';
import type { RowError } from './row.ts';
import { Sender } from './sender.ts';
import { Spool } from './spool.ts';

export interface PublishOptions extends Omit<CheckOptions, 'matcher' | 'guard'> {
  readonly match?: string;
  /** Unlike `change: 'snapshot'`, it does not say that missing fields are meant to be blank. */
  readonly snapshot?: boolean;
  readonly dryRun?: boolean;
  readonly retryFor: Milliseconds;
}

export interface PublishResult {
  readonly channel: string;
  readonly file: string;
  readonly rows: number;
  readonly badRows: number;
  /** How many rows the hub has acknowledged. It drops those that repeat an earlier run afterwards. */
  readonly published: number;
  readonly errors: readonly RowError[];
}

export async function publishFile(
  hub: Connection,
  name: string,
  path: string,
  options: PublishOptions,
): Promise<{ result: PublishResult; exitCode: number }> {
  const described = await hub.call('describeChannel', { name });
  const channel: Channel = { ...described, keys: [], fields: new Names(described.fields) };
  if (channel.kind === 'event' && (options.change ?? 'create') !== 'create') {
    throw new CommandError(`${channel.name} is an event type, so it has no records for ${options.change}.`, EXIT.usage);
  }
  const lookUp = lookUpIn(hub, channel.name);
  const key = options.match === undefined ? undefined : keyToMatch(channel.name, described.keys, options.match);
  const matcher = key && new Matcher(channel, key, lookUp, options.change);
  const guarded = options.snapshot || !options.change;
  const guard = guarded ? new BlankingGuard(channel, lookUp, options.snapshot ? 'snapshot' : 'upsert') : undefined;
  const progress = new Progress(process.stderr);
  const say = (text: string): void => {
    progress.clear();
    remark(text);
  };

  const spool = await Spool.open();
  try {
    const input = openInput(path);
    const onChecked = (rows: number): void => progress.show('Checking', rows, input.fraction());
    const { rows, badRows, errors, events } = await checkFile(
      input,
      channel,
      { ...options, matcher, guard },
      spool,
      onChecked,
    ).finally(() => input.bytes.destroy());
    const checked = { channel: channel.name, file: input.name, rows, badRows, published: 0, errors };
    if (errors.length > 0) return { result: checked, exitCode: EXIT.failed };
    if (matcher?.absent) say(`Found no record to delete for ${counted(matcher.absent, 'row')}.`);
    if (options.dryRun) return { result: checked, exitCode: 0 };

    const sender = new Sender(hub, channel.name, {
      retryFor: options.retryFor,
      onProgress: (published) => progress.show('Sending ', published, published / rows),
      onRetry: (reason) => say(`${reason} Trying again for up to ${formatDuration(options.retryFor)}.`),
    });
    const refusal = await sender.sendAll(events());
    return {
      result: { ...checked, published: sender.published, errors: refusal?.errors ?? [] },
      exitCode: refusal?.exitCode ?? 0,
    };
  } finally {
    progress.clear();
    await spool.close();
  }
}
