import { setTimeout as sleep } from 'node:timers/promises';
import { type Command, Option } from 'commander';
import { counted, number } from '../../model/counts.ts';
import { exclusionLine } from '../../model/send.ts';
import type { OutputOf } from '../../operations/table.ts';
import { backoff } from '../../runtime/backoff.ts';
import { examples, wholeNumber } from '../arguments.ts';
import { type Connection, type ConnectionOptions, connect, hubCommand } from '../connection.ts';
import { CommandError, EXIT } from '../exit.ts';
import { part, relative, report, table } from '../output.ts';
import { Progress } from '../progress.ts';
import { remark } from '../remark.ts';

type Send = OutputOf<'showSend'>;

interface SendOptions extends ConnectionOptions {
  readonly where?: string;
  readonly table?: string;
  readonly record?: string;
  readonly dryRun?: boolean;
  readonly label?: string;
}

function describe(send: Send): string[] {
  const { destination, queued, examined, refreshed, deleted, incomplete, failed, excluded } = send;
  const share = `${number(queued)} of ${counted(examined, send.table ? 'row' : 'record')}`;
  const leftOut = Object.entries({ deleted, incomplete, failed }).filter(([, count]) => count > 0);
  const lines = [
    exclusionLine(send.duplicates),
    leftOut.length > 0 && `Also left out: ${leftOut.map(([why, count]) => `${number(count)} ${why}`).join(', ')}.`,
    refreshed > 0 && `The hub has other values than the table for ${counted(refreshed, 'row')}, and uses its own.`,
    send.dryRun ? `Would send ${share} to ${destination}. Nothing was sent.` : `Queued ${share} for ${destination}.`,
    send.state === 'cancelled' && 'It was cancelled there.',
    send.error && `It failed there: ${send.error}`,
  ];
  const columns = table(excluded, { record: (row) => row.record, as: (row) => row.as, reason: (row) => row.reason });
  return [
    ...lines.filter((line) => typeof line === 'string'),
    ...part('The first that were left out:', excluded.length, columns),
  ];
}

async function follow(hub: Connection, started: Send, options: ConnectionOptions): Promise<void> {
  const { id } = started;
  const progress = new Progress(process.stderr);
  const advice = `The send goes on in the hub. Follow it with: postrider sends ${id}, or add --cancel to stop it.`;
  process.once('SIGINT', () => {
    progress.clear();
    remark(advice);
    process.exit(EXIT.failed);
  });
  if (started.warning) remark(started.warning);
  let send = started;
  try {
    for (let polls = 1; send.state === 'waiting' || send.state === 'running'; polls++) {
      const activity = send.state === 'waiting' ? 'Waiting' : send.dryRun ? 'Counting' : 'Queueing';
      progress.show(activity, send.examined, send.total ? send.examined / send.total : undefined);
      await sleep(backoff(polls, { first: 10, max: 250 }));
      send = await hub.call('showSend', { id });
    }
  } catch (error) {
    throw new CommandError(`${(error as Error).message}\n${advice}`, EXIT.unreachable);
  } finally {
    progress.clear();
  }
  report(options, send, describe);
  if (send.state !== 'done' || send.incomplete + send.failed > 0) process.exitCode = EXIT.failed;
}

async function sendOne(hub: Connection, name: string, record: string, options: ConnectionOptions): Promise<void> {
  const result = await hub.call('sendRecord', { name, record });
  if (result.warning) remark(result.warning);
  report(options, result, ({ message: { id, destination, state, reason } }) => [
    `Queued ${record} for ${destination} as ${id}${state === 'held' ? ', which is held' : ''}. ${reason ?? ''}`.trimEnd(),
  ]);
}

export function send(program: Command): void {
  hubCommand(program, 'send <destination>', "send records' current values, whatever the rules say")
    .option('--where <formula>', 'which records; TRUE for all')
    .option('--table <name>', "take them from a warehouse table, not from the hub's records")
    .option('--dry-run', 'only count them')
    .option('--label <text>', 'name this send, so that running the command again sends nothing twice')
    .addOption(new Option('--record <id>', 'send one record').conflicts(['where', 'table', 'dryRun', 'label']))
    .addHelpText(
      'after',
      examples(
        `send erp --where 'StageName = "Closed Won"' --dry-run`,
        "send erp --table ANALYTICS.DEALS --where 'Amount > 1000'",
        'send erp --record 006000000000001AAA',
      ),
    )
    .action(async (destination: string, options: SendOptions) => {
      const { where, table, record, dryRun, label } = options;
      if (record) return sendOne(await connect(options), destination, record, options);
      if (!where) throw new CommandError('Say what to send: --where FORMULA, --where TRUE or --record ID.', EXIT.usage);
      const hub = await connect(options);
      // A dry run must not use up the label of the send that follows it.
      const id = dryRun ? undefined : label;
      await follow(hub, await hub.call('startSend', { destination, where, table, dryRun, id }), options);
    });

  hubCommand(program, 'sends [id]', 'list the batch sends, or follow or cancel one')
    .option('--cancel', 'stop it; the messages that it has queued stay')
    .option('--limit <count>', 'how many to list', wholeNumber, 50)
    .addHelpText('after', examples('sends', 'sends january --cancel'))
    .action(async (id: string | undefined, options: ConnectionOptions & { cancel?: boolean; limit: number }) => {
      if (options.cancel && !id) throw new CommandError('Name the send to cancel.', EXIT.usage);
      const hub = await connect(options);
      if (id && options.cancel) return report(options, await hub.call('cancelSend', { id }), describe);
      if (id) return follow(hub, await hub.call('showSend', { id }), options);
      report(options, await hub.call('listSends', { limit: options.limit }), ({ sends }) =>
        table(sends, {
          id: (send) => send.id,
          asked: (send) => relative(send.createdAt),
          destination: (send) => send.destination,
          from: (send) => send.table ?? 'records',
          state: (send) => `${send.state}${send.dryRun ? ', dry run' : ''}`,
          queued: (send) => send.queued,
          where: (send) => send.where,
        }),
      );
    });
}
