import { Counter, Gauge, Registry } from 'prom-client';
import { WAITING_STATES } from '../messages/finder.ts';
import { SECOND } from '../model/duration.ts';
import type { OutputOf } from '../operations/table.ts';
import { groupBy } from '../runtime/collections.ts';

export interface Reading {
  readonly status: OutputOf<'status'>;
  /** By destination, since when a message has been due and not sent. */
  readonly dueSince: ReadonlyMap<string, number>;
  readonly at: number;
}

type Labels = Record<string, string>;
type Sample = readonly [Labels, number | boolean | null | undefined];

/** The state of the hub, in Prometheus's text format. */
export function readingText({ status, dueSince, at }: Reading): Promise<string> {
  const registry = new Registry();
  const add = (name: string, help: string, samples: readonly Sample[]): void => {
    const present = samples.filter(([, value]) => value !== null && value !== undefined);
    if (!present[0]) return;
    const options = { name: `postrider_${name}`, help, labelNames: Object.keys(present[0][0]), registers: [registry] };
    const metric = name.endsWith('_total') ? new Counter(options) : new Gauge(options);
    for (const [labels, value] of present) metric.inc(labels, Number(value));
  };
  const each =
    <Item extends { name: string }>(label: string, items: readonly Item[]) =>
    (name: string, help: string, read: (item: Item) => Sample[1]): void =>
      add(
        name,
        help,
        items.map((item) => [{ [label]: item.name }, read(item)]),
      );
  const age = (since: string | number | null | undefined): number =>
    since ? Math.max(0, at - new Date(since).getTime()) / SECOND : 0;

  add('problems', 'What the status says needs an admin', [[{}, status.problems.length]]);
  add('nodes', 'Nodes that are alive', [[{}, status.nodes.length]]);
  add('open_findings', 'Key values that are duplicated now', [[{}, status.openFindings]]);

  const channel = each('channel', status.channels);
  channel('channel_up', 'Whether the channel takes events', ({ problem }) => problem === null);
  channel('channel_lag_events', 'Events that the subscriber has yet to process', ({ lag }) => lag);
  channel('channel_lag_seconds', 'The age of the oldest of those', ({ oldestWaitingAt }) => age(oldestWaitingAt));
  channel('set_aside_events', 'Events that wait for an admin', ({ setAside }) => setAside);
  channel('events_applied_total', 'Events that the subscriber applied', ({ applied }) => applied);
  channel('events_repeated_total', 'Events that were dropped as repeats', ({ repeats }) => repeats);
  channel('events_stale_total', 'Events that were dropped as older than their record', ({ stale }) => stale);

  const destination = each('destination', status.destinations);
  destination(
    'destination_up',
    'Whether it is neither down nor gone from the config',
    ({ state }) => state === 'up' || state === 'paused',
  );
  destination('destination_paused', 'Whether an admin has paused it', ({ state }) => state === 'paused');
  destination('oldest_pending_age_seconds', 'The age of the oldest pending message', ({ oldestPendingAt }) =>
    age(oldestPendingAt),
  );
  destination('oldest_due_age_seconds', 'How long a message has been due without being settled', ({ name }) =>
    age(dueSince.get(name)),
  );
  add(
    'messages',
    'Messages that wait',
    status.destinations.flatMap((view) =>
      WAITING_STATES.map((state): Sample => [{ destination: view.name, state }, view[state]]),
    ),
  );

  const source = each('source', status.sources);
  source('source_up', 'Whether the source can read', ({ state }) => state === 'reading');
  source('source_lag_events', 'Events that the source has yet to read', ({ lag }) => lag);
  source('source_unread_events', 'Events that the source could not read', ({ unread }) => unread);
  source('source_events_total', 'Events that the source took in', ({ taken }) => taken);

  const lags = [...groupBy(status.subscribers, ({ client, channel }) => `${client} ${channel}`).values()].flatMap(
    ([furthest]) => furthest ?? [],
  );
  add(
    'subscriber_lag_events',
    "How far a client's slowest CometD subscription on this node is behind",
    lags.map(({ client, channel, lag }) => [{ client, channel }, lag]),
  );
  add(
    'mirror_lag_events',
    'Events that are not in the warehouse yet',
    (status.warehouse?.mirror ?? []).map(({ object, lag }) => [{ object }, lag]),
  );
  add('warehouse_problems', 'Faults of the mirror and the audit', [[{}, status.warehouse?.problems.length]]);

  const loop = each('loop', status.loops);
  loop('loop_up', 'Whether a loop on this node is making progress', ({ state }) => state === 'running');
  loop('loop_restarts_total', 'Restarts of a loop on this node', ({ restarts }) => restarts);
  return registry.metrics();
}
