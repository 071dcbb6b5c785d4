import { setImmediate } from 'node:timers/promises';
import { pino } from 'pino';
import { stringify } from 'yaml';
import { parseConfig } from '../../src/config/load.ts';
import { Engine } from '../../src/engine.ts';
import { EventReader } from '../../src/ingest/event-reader.ts';
import { sqliteLogOn } from '../../src/log/sqlite-log.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../../src/model/duration.ts';
import { toJson } from '../../src/model/json.ts';
import { OPERATIONS, type OperationName } from '../../src/operations/table.ts';
import { streamNamed } from '../../src/services/services.ts';
import { SqliteDatabase } from '../../src/sql/sqlite-database.ts';
import type { History } from '../checker/checker.ts';
import { orders } from '../support/configs.ts';
import { ManualClock } from '../support/manual-clock.ts';
import { SeededRandom } from '../support/seeded-random.ts';
import { Life, type Sabotage, SimulatedDisk } from './simulated-disk.ts';
import { MOODS, SimulatedListener } from './simulated-listener.ts';

const CONFIGS = [
  { batchSize: 1, concurrency: 1 },
  { batchSize: 4, concurrency: 3 },
  { batchSize: 100, concurrency: 8 },
].map((erp) =>
  parseConfig(stringify(orders('http://127.0.0.1/', { erp, retention: { messages: '365d' } })), 'simulated.yaml'),
);

const ROUNDS = 24;

/** The real subscriber, dispatcher and admin actions on real SQLite, with the clock, the listener and crashes drawn from a seed. */
export class Simulation {
  /** What the hub logged as its own faults while it was alive. */
  readonly errors: string[] = [];
  private readonly random: SeededRandom;
  private readonly clock = new ManualClock();
  private readonly disks = { store: new SimulatedDisk(), log: new SimulatedDisk() };
  private readonly listener: SimulatedListener;
  private readonly published: History['published'] = [];
  private readonly records = new Map<string, { n: number; key: string | null }>();
  /** Records that are deleted, or that the hub has met only through updates. */
  private readonly deleted = new Set<string>();
  private readonly incomplete = new Set<string>();
  private config;
  private life = new Life();
  private engine!: Engine;

  constructor(
    seed: number,
    private readonly sabotage?: Sabotage,
  ) {
    this.random = new SeededRandom(seed);
    this.listener = new SimulatedListener(this.clock, this.random);
    this.config = this.random.pick(CONFIGS);
  }

  async run(): Promise<History> {
    try {
      await this.start();
      for (let round = 0; round < ROUNDS; round++) {
        await this.random.pick(this.moves)();
        await this.settle();
      }
      await this.recover();
      return await this.history();
    } finally {
      await this.kill();
      for (const disk of Object.values(this.disks)) disk.close();
    }
  }

  private readonly moves: (() => unknown)[] = [
    ...Array(5).fill(() => this.publish(1 + this.random.below(12), () => `r${this.random.below(12)}`)),
    () => this.publish(this.random.chance(0.15) ? 110 : 6, () => 'hot'),
    () => this.delete(`r${this.random.below(12)}`),
    () => this.reload(),
    ...Array(4).fill(() =>
      this.clock.advance(this.random.pick([SECOND, 16 * SECOND, 70 * SECOND, 5 * MINUTE, 2 * HOUR, DAY])),
    ),
    ...Array(3).fill(() => Object.assign(this.listener, { mood: this.random.pick(MOODS) })),
    () => this.listener.poisoned.add(`r${this.random.below(12)}`),
    ...Array(2).fill(() =>
      Object.assign(this.life, { fuse: this.random.below(25), diesAfterWriting: this.random.chance(0.5) }),
    ),
    () => this.attempt('requeueMessages', { fresh: this.random.chance(0.3) }),
    () =>
      this.attempt(this.random.pick(['pauseDestination', 'resumeDestination', 'resumeDestination'] as const), {
        name: 'erp',
      }),
    () =>
      this.attempt(this.random.pick(['retryMessages', 'releaseMessages'] as const), {
        record: `r${this.random.below(12)}`,
      }),
    () =>
      this.attempt('discardMessages', {
        record: `r${this.random.below(12)}`,
        state: this.random.pick(['pending', 'held', 'dead']),
      }),
  ];

  private async start() {
    const life = new Life();
    const noteError = (line: string) => !life.dead && line.includes('"loop"') && this.errors.push(line);
    this.life = life;
    this.engine = await Engine.start(this.config, {
      db: new SqliteDatabase(this.disks.store.open(life, this.sabotage)),
      log: await sqliteLogOn(new SqliteDatabase(this.disks.log.open(life, this.sabotage))),
      node: 'simulated',
      url: 'http://127.0.0.1',
      clock: this.clock,
      random: this.random.next,
      logger: pino({ level: 'error' }, { write: noteError }),
      meter: { appended() {}, sent() {} },
      reload: () => this.engine.reconfigure(this.config),
      handOffBytes: this.random.pick([0, 3000, 1_000_000]),
      transportFor: async () => this.listener.transport(life),
      openWarehouse: () => {
        throw new Error('The simulation has no warehouse');
      },
    });
  }

  private async kill() {
    this.life.dead = true;
    this.listener.cutConnections();
    await this.engine.stop().catch(() => {});
  }

  /** Nothing here waits for real I/O, so the hub has done all that it can once the event loop has turned. */
  private async settle() {
    await setImmediate();
    if (!this.life.dead) return;
    await this.kill();
    await this.start();
    await setImmediate();
  }

  /** Requests in flight are cut off, as they are when a stop has waited long enough. */
  private async reload() {
    this.config = this.random.pick(CONFIGS);
    let done = false;
    const reloaded = this.engine
      .reconfigure(this.config)
      .catch((error) => this.unlessDead(error))
      .finally(() => {
        done = true;
      });
    for (await setImmediate(); !done; await setImmediate()) this.listener.cutConnections();
    await reloaded;
  }

  /** Some events take the key of another record, which makes duplicates and swaps. Some give only what changed. */
  private async publish(count: number, pickRecord: () => string, updates = 0.3) {
    const changes = Array.from({ length: count }, () => {
      const record = pickRecord();
      const last = this.records.get(record);
      const n = (last?.n ?? 0) + 1;
      const kept = last ? last.key : record;
      const key = this.random.chance(0.15)
        ? this.random.pick([null, record, record, `r${this.random.below(12)}`])
        : kept;
      const isUpdate = !this.deleted.delete(record) && this.random.chance(updates);
      if (!isUpdate) this.incomplete.delete(record);
      else if (!last) this.incomplete.add(record);
      this.records.set(record, { n, key });
      const event = isUpdate
        ? { change: 'update', fields: last?.key === key ? { Amount: n } : { Amount: n, OrderNumber__c: key } }
        : { fields: { Name: record, Amount: n, OrderNumber__c: key } };
      return { version: { record, n, key }, input: { id: record, eventId: `${record}#${n}`, ...event } };
    });
    const replayIds = await this.append(changes.map(({ input }) => input));
    this.published.push(...changes.map(({ version }, index) => ({ ...version, replayId: replayIds[index] ?? 0 })));
  }

  /** No rule sends a delete, but it frees the record's key and supersedes what is held. */
  private async delete(record: string) {
    this.deleted.add(record);
    await this.append([{ change: 'delete', id: record }]);
  }

  /** As a publisher does, it sends the same events again until they are acknowledged. */
  private async append(inputs: object[]) {
    for (;;) {
      const stream = streamNamed(this.engine, 'Opportunity');
      const events = new EventReader(stream.channel, { by: 'client:crm' }, this.clock.now()).readAll(inputs);
      const replayIds = await stream.append(events).catch((error) => this.unlessDead(error));
      await this.settle();
      if (replayIds) return replayIds;
    }
  }

  private async call(name: OperationName, input: object) {
    const operation = OPERATIONS[name];
    return JSON.parse(
      toJson(await operation.run(this.engine, operation.input.parse(input) as never, this.config.clients[0])),
    );
  }

  private attempt(name: OperationName, input: object) {
    return this.call(name, input).catch((error) => this.unlessDead(error));
  }

  private unlessDead(error: unknown): undefined {
    if (!this.life.dead) throw error;
  }

  /** Ends the faults, and makes every record whole. From then on an admin only re-queues dead letters: all else must drain on its schedule. */
  private async recover() {
    this.life.fuse = Number.POSITIVE_INFINITY;
    this.listener.mood = 'well';
    this.listener.poisoned.clear();
    for (const record of [...this.deleted, ...this.incomplete]) await this.publish(1, () => record, 0);
    await this.call('resumeDestination', { name: 'erp' });
    for (let hour = 0; hour < 3; hour++) {
      await this.settle();
      this.clock.advance(HOUR);
      await this.settle();
      await this.call('requeueMessages', {});
    }
    await this.settle();
  }

  private async history(): Promise<History> {
    const undelivered: History['undelivered'] = [];
    for (const state of ['pending', 'held', 'dead', 'superseded', 'discarded']) {
      for (const { id, record } of (await this.call('listMessages', { state, limit: 1000 })).messages) {
        undelivered.push({ id, record, state, n: (await this.call('showMessage', { id })).fields.Amount });
      }
    }
    const { findings } = await this.call('listFindings', { state: 'open' });
    return { published: this.published, seen: this.listener.seen, undelivered, findings };
  }
}
