import type { Logger } from 'pino';
import { Gate } from './access/gate.ts';
import { alertJobs } from './alerts/alert-jobs.ts';
import { type Job, Ownership } from './cluster/ownership.ts';
import { runRetention } from './cluster/retention.ts';
import type { Config, Destination } from './config/config.ts';
import type { WarehouseSettings } from './config/sections/warehouse.ts';
import { Dispatcher } from './delivery/dispatcher.ts';
import type { Transport } from './delivery/transport.ts';
import type { EventLog } from './log/event-log.ts';
import type { Message } from './model/message.ts';
import type { Services } from './operations/services.ts';
import { Subscribers } from './operations/subscribers.ts';
import type { Clock } from './runtime/clock.ts';
import { HandOff } from './runtime/hand-off.ts';
import { Supervisor } from './runtime/supervisor.ts';
import { sourceJobs } from './sources/source-jobs.ts';
import type { Database } from './sql/database.ts';
import { migrate } from './sql/migrate.ts';
import { type Outbox, registerOutboxes } from './store/outboxes.ts';
import { STORE_MIGRATIONS } from './store/schema.ts';
import { Stream, type StreamEntry } from './subscriber/stream.ts';
import { Subscriber } from './subscriber/subscriber.ts';
import { warehouseJobs } from './unicity/warehouse-jobs.ts';
import type { Warehouse } from './warehouse/warehouse.ts';

/** Everything outside the hub's own logic. */
export interface Surroundings {
  readonly db: Database;
  readonly log: EventLog;
  readonly node: string;
  /** Where this node listens. */
  readonly url: string;
  readonly clock: Clock;
  readonly random: () => number;
  readonly logger: Logger;
  /** The memory that each stage may use to hand its work to the next. */
  readonly handOffBytes: number;
  transportFor(destination: Destination, hub: Services): Promise<Transport>;
  openWarehouse(settings: WarehouseSettings): Warehouse;
}

export interface Engine extends Services {
  /** Finishes the work in hand, and gives up this node's jobs. */
  stop(): Promise<void>;
}

/** Starts the subscribers, the dispatchers and retention, all under one supervisor. */
export async function startEngine(config: Config, surroundings: Surroundings): Promise<Engine> {
  const { db, log, clock, logger, handOffBytes } = surroundings;
  const lifetime = new AbortController();
  await migrate(db, STORE_MIGRATIONS, 'store');
  const streams = await Promise.all(
    config.channels.all.map(async (channel) => Stream.open(channel, await log.open(channel.name), db, lifetime.signal)),
  );
  const wanted = config.destinations.all.map(({ name, channel }) => ({ name, channel: channel.name }));
  const outboxes = await db.transaction((tx) => registerOutboxes(tx, wanted));

  const supervisor = new Supervisor(logger);
  const postbox = { signals: db.signals, messages: new HandOff<Message>(handOffBytes) };
  const hub: Services = {
    publicUrl: config.publicUrl ?? surroundings.url,
    node: surroundings.node,
    logger,
    gate: new Gate(config),
    subscribers: new Subscribers(),
    warehouse: config.warehouse && surroundings.openWarehouse(config.warehouse),
    config,
    db,
    clock,
    postbox,
    supervisor,
    streams: new Map(streams.map((stream) => [stream.channel.name, stream])),
  };
  const parts = { ...surroundings, ...hub, events: new HandOff<StreamEntry>(handOffBytes) };

  const jobs = new Map<string, Job>([
    ['retention', (_fence, loop) => runRetention(hub, streams, loop)],
    ...sourceJobs(hub),
    ...warehouseJobs(hub),
    ...alertJobs(hub),
  ]);
  for (const stream of streams) {
    jobs.set(`channel ${stream.channel.name}`, (fence, loop) => new Subscriber(parts, stream, fence, loop).run());
  }
  for (const destination of config.destinations.all) {
    const { id } = outboxes.find(({ name }) => name === destination.name) as Outbox;
    jobs.set(`destination ${destination.name}`, async (fence, loop) =>
      Dispatcher.run(parts, destination, id, await surroundings.transportFor(destination, hub), fence, loop),
    );
  }
  const ownership = new Ownership(db, supervisor, surroundings.node, jobs);
  ownership.start();

  return {
    ...hub,
    async stop() {
      lifetime.abort();
      await ownership.stop().finally(() => hub.warehouse?.close());
    },
  };
}
