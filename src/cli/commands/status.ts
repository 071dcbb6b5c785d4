import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { counted } from '../../model/counts.ts';
import { SECOND } from '../../model/duration.ts';
import type { OutputOf } from '../../operations/table.ts';
import { examples } from '../arguments.ts';
import { type Connection, type ConnectionOptions, connect, hubCommand } from '../connection.ts';
import { CommandError, EXIT } from '../exit.ts';
import { flagged, relative, report, table } from '../output.ts';
import { destinationTable, sourceTable } from '../views.ts';

type Status = OutputOf<'status'>;

const MOST_SUBSCRIBERS = 20;
const LONGEST_WAIT = 30 * SECOND;

function channelTable(channels: Status['channels']): string[] {
  return table(channels, {
    channel: (channel) => channel.name,
    'replay id': (channel) => String(channel.replayId),
    lag: (channel) => channel.lag,
    applied: (channel) => channel.applied,
    repeats: (channel) => channel.repeats,
    stale: (channel) => channel.stale,
    'set aside': (channel) => channel.setAside,
  });
}

function subscriberTable(subscribers: Status['subscribers']): string[] {
  const rows = table(subscribers.slice(0, MOST_SUBSCRIBERS), {
    subscriber: (subscriber) => subscriber.client,
    channel: (subscriber) => subscriber.channel,
    'replay id': (subscriber) => String(subscriber.replayId),
    lag: (subscriber) => subscriber.lag,
    since: (subscriber) => relative(subscriber.since),
  });
  const others = subscribers.length - MOST_SUBSCRIBERS;
  return others > 0 ? [...rows, `And ${counted(others, 'other')}, no further behind.`] : rows;
}

function warehouseTables({ mirror, audits, nextAuditAt }: NonNullable<Status['warehouse']>): string[][] {
  return [
    table(mirror, {
      mirror: ({ object, loading }) => (loading ? `${object} (loading)` : object),
      lag: ({ lag }) => lag,
      merged: ({ mergedAt }) => relative(mergedAt),
    }),
    table(audits, {
      audit: ({ object }) => object,
      'duplicated values': ({ keys }) => keys.reduce((sum, key) => sum + key.duplicatedValues, 0),
      last: ({ auditedAt }) => relative(auditedAt),
      next: () => relative(nextAuditAt),
    }),
  ];
}

function describeStatus(status: Status): string[] {
  const { problems, warehouse, openFindings, nodes } = status;
  const tables = [
    channelTable(status.channels),
    destinationTable(status.destinations),
    sourceTable(status.sources),
    subscriberTable(status.subscribers),
    ...(warehouse ? warehouseTables(warehouse) : []),
    nodes.length > 1
      ? table(nodes, { node: (node) => node.name, config: (node) => (node.currentConfig ? 'current' : 'other') })
      : [],
  ];
  return [
    ...tables.filter((lines) => lines.length > 1).flatMap((lines) => [...lines, '']),
    `${counted(nodes.length, 'node')}, ${counted(openFindings, 'duplicated key value')}.`,
    ...(problems.length > 0 ? flagged(problems) : ['Nothing is down, dead or set aside.']),
  ];
}

async function statusOnceUp(hub: Connection): Promise<Status> {
  const deadline = performance.now() + LONGEST_WAIT;
  for (;;) {
    try {
      return await hub.call('status', {});
    } catch (error) {
      const mayPass = error instanceof CommandError && error.exitCode === EXIT.unreachable;
      if (!mayPass || performance.now() > deadline) throw error;
      await sleep(100);
    }
  }
}

export function status(program: Command): void {
  hubCommand(program, 'status', 'say whether anything is wrong, and what is waiting')
    .option('--check', 'exit with 1 if anything needs an admin')
    .option('--wait', 'wait up to 30 s for a hub that is starting')
    .addHelpText('after', examples('status', 'status --wait', 'status --check --json'))
    .action(async (options: ConnectionOptions & { check?: boolean; wait?: boolean }) => {
      const hub = await connect(options);
      const result = await (options.wait ? statusOnceUp(hub) : hub.call('status', {}));
      report(options, result, describeStatus);
      if (options.check && result.problems.length > 0) process.exitCode = EXIT.failed;
    });
}
