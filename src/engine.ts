import { setMaxListeners } from 'node:events';
import type { Logger } from 'pino';
import { Gate } from './access/gate.ts';
import { alertJobs } from './alerts/alert-jobs.ts';
import { watchLoops } from './alerts/loop-watch.ts';
import { warehouseJobs } from './audit/warehouse-jobs.ts';
import { type Job, Ownership } from './cluster/ownership.ts';
import { runRetention } from './cluster/retention.ts';
import type { Config } from './config/config.ts';
import type { Destination } from './config/destination.ts';
import type { WarehouseSettings } from './config/sections/warehouse.ts';
import { Dispatcher } from './delivery/dispatcher.ts';
import type { Postbox } from './delivery/outbox-writer.ts';
import type { Transport } from './delivery/transport.ts';
import type { EventLog } from './log/event-log.ts';
import type { Clock } from './runtime/clock.ts';
import { HandOff } from './runtime/hand-off.ts';
import type { Meter } from './runtime/meter.ts';
import { Slots } from './runtime/slots.ts';
import { Supervisor } from './runtime/supervisor.ts';
import { runSends } from './send/run-sends.ts';
import { RELOADED, type Services } from './services/services.ts';
import { Subscribers } from './services/subscribers.ts';
import { sourceJobs } from './sources/source-jobs.ts';
import type { Database, Transaction } from './sql/database.ts';
import { migrate } from './sql/migrate.ts';
import { adoptConfig, currentConfig, offerConfig } from './store/configs.ts';
import { HashFilter } from './store/hash-filter.ts';
import { followChannels } from './store/outbox-channels.ts';
import { type Outbox, registerOutboxes } from './store/outboxes.ts';
import { NODE_SILENCE } from './store/owners.ts';
import { STORE_MIGRATIONS } from './store/schema.ts';
import { Stream, type StreamEntry } from './subscriber/stream.ts';
import { Subscriber } from './subscriber/subscriber.ts';
import type { Warehouse } from './warehouse/warehouse.ts';

const LOOP_WATCH = 'loop watch';
const RUNS_AT_ONCE = 8;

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
  readonly meter: Meter;
  /** The memory that each stage may use to hand its work to the next. */
  readonly handOffBytes: number;
  transportFor(destination: Destination, hub: Services): Promise<Transport>;
  openWarehouse(settings: WarehouseSettings): Warehouse;
  /** Reads the config again, and gives it to `reconfigure`. */
  reload(): Promise<void>;
}

function outboxesOf({ destinations }: Config): { name: string; channel: string }[] {
  return destinations.all.map(({ name, channel }) => ({ name, channel: channel.name }));
}

/** Runs a config's jobs under one supervisor: a subscriber for each channel, a dispatcher for each destination, and the rest. */
export class Engine implements Services {
  readonly db: Database;
  readonly node: string;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly gate: Gate;
  readonly supervisor: Supervisor;
  readonly postbox: Postbox;
  readonly subscribers = new Subscribers();
  streams: ReadonlyMap<string, Stream> = new Map();
  warehouse?: Warehouse;
  private ownership?: Ownership;
  private readonly lifetime = new AbortController();

  private constructor(
    public config: Config,
    private readonly surroundings: Surroundings,
  ) {
    this.db = surroundings.db;
    this.node = surroundings.node;
    this.clock = surroundings.clock;
    this.logger = surroundings.logger;
    this.gate = new Gate(config, this.clock);
    // Every channel listens to it.
    setMaxListeners(0, this.lifetime.signal);
    this.supervisor = new Supervisor(this.logger);
    this.postbox = { signals: this.db.signals, messages: new HandOff(surroundings.handOffBytes) };
  }

  static async start(config: Config, surroundings: Surroundings): Promise<Engine> {
    await migrate(surroundings.db, STORE_MIGRATIONS, 'store');
    const engine = new Engine(config, surroundings);
    await engine.switchTo(config, (tx) => engine.offer(tx, config));
    engine.supervisor.start(LOOP_WATCH, watchLoops(engine));
    return engine;
  }

  get publicUrl(): string {
    return this.config.publicUrl ?? this.surroundings.url;
  }

  reload(): Promise<void> {
    return this.surroundings.reload();
  }

  transportFor(destination: Destination): Promise<Transport> {
    return this.surroundings.transportFor(destination, this);
  }

  /** Publishing goes on throughout. If it throws, the old config is still running. */
  async reconfigure(config: Config): Promise<void> {
    await this.switchTo(config, (tx) => {
      adoptConfig(tx, config.digest);
      return followChannels(tx, outboxesOf(config));
    });
    this.db.signals.receive(RELOADED);
  }

  /** Finishes the work in hand, and gives up this node's jobs. */
  async stop(): Promise<void> {
    this.lifetime.abort();
    await this.supervisor.stop(LOOP_WATCH);
    await this.stopJobs();
  }

  private async offer(tx: Transaction, config: Config): Promise<void> {
    await offerConfig(tx, config.digest, this.node, NODE_SILENCE);
    if ((await currentConfig(tx)) === config.digest) await followChannels(tx, outboxesOf(config));
  }

  private async switchTo(config: Config, announce: (tx: Transaction) => Promise<void>): Promise<void> {
    const { db, surroundings } = this;
    const streams = await Promise.all(
      config.channels.all.map(async (channel) => {
        const stream =
          this.streams.get(channel.name) ??
          (await Stream.open(channel, await surroundings.log.open(channel.name), surroundings, this.lifetime.signal));
        return { channel, stream };
      }),
    );
    const outboxes = await db.transaction((tx) => registerOutboxes(tx, outboxesOf(config)));
    try {
      await this.stopJobs();
      await db.transaction(announce);
      for (const { channel, stream } of streams) stream.channel = channel;
      this.streams = new Map(streams.map(({ channel, stream }) => [channel.name, stream]));
      this.config = config;
      this.gate.configure(config);
    } finally {
      // After a failure these are the old config's jobs, if there was one.
      if (this.streams.size > 0) this.startJobs(outboxes);
    }
  }

  private startJobs(outboxes: readonly Outbox[]): void {
    const { config, surroundings } = this;
    const streams = [...this.streams.values()];
    const parts = {
      ...surroundings,
      config,
      postbox: this.postbox,
      events: new HandOff<StreamEntry>(surroundings.handOffBytes),
      hashes: new HashFilter(),
      runs: new Slots(RUNS_AT_ONCE),
    };
    this.warehouse = config.warehouse && surroundings.openWarehouse(config.warehouse);

    const jobs = new Map<string, Job>([...sourceJobs(this), ...warehouseJobs(this), ...alertJobs(this)]);
    jobs.set('sends', (fence, loop) => runSends(this, fence, loop));
    jobs.set('retention', (_fence, loop) => runRetention(parts, streams, loop));
    for (const stream of streams) {
      jobs.set(`channel ${stream.channel.name}`, (fence, loop) => new Subscriber(parts, stream, fence, loop).run());
    }
    for (const destination of config.destinations.all) {
      const { id } = outboxes.find(({ name }) => name === destination.name) as Outbox;
      jobs.set(`destination ${destination.name}`, async (fence, loop) =>
        Dispatcher.run(parts, destination, id, await this.transportFor(destination), fence, loop),
      );
    }
    this.ownership = new Ownership(this.db, this.supervisor, this.node, config.digest, jobs, (tx) =>
      this.offer(tx, config),
    );
    this.ownership.start();
  }

  private async stopJobs(): Promise<void> {
    await this.ownership?.stop().finally(() => this.warehouse?.close());
  }
}
