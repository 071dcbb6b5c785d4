import { hostname } from 'node:os';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { createApp } from './api/app.ts';
import { listen } from './api/http-server.ts';
import { operationRoutes } from './api/operation-routes.ts';
import type { Config } from './config/config.ts';
import { reloadedConfig } from './config/reload.ts';
import { consoleFace } from './console/face.ts';
import { Engine, type Surroundings } from './engine.ts';
import type { EventLog } from './log/event-log.ts';
import { messageOf, Problem } from './model/problem.ts';
import { monitoringFace } from './monitoring/face.ts';
import { Metrics } from './monitoring/metrics.ts';
import { recorded } from './operations/admin-actions.ts';
import { systemClock } from './runtime/clock.ts';
import { Mutex } from './runtime/mutex.ts';
import { salesforceFace } from './salesforce/face.ts';
import type { Database } from './sql/database.ts';
import { transportFor } from './transports.ts';
import { openWarehouse } from './warehouse/open-warehouse.ts';

export interface Hub {
  readonly url: string;
  /** Reads the config file again. If it throws, the old config is still running. */
  reload(): Promise<void>;
  /** Answers the requests in hand, waits briefly for deliveries in flight, and closes everything. */
  stop(): Promise<void>;
}

export type HubOptions = { readonly logger: Logger } & Partial<Pick<Surroundings, 'clock' | 'random' | 'handOffBytes'>>;

export async function openStore({ database, dataDir }: Config): Promise<Database> {
  if (database) return (await import('./sql/postgres-database.ts')).openPostgres(database);
  return (await import('./sql/sqlite-database.ts')).openSqlite(join(dataDir, 'store.sqlite'));
}

export async function openLog({ kafka, dataDir }: Config): Promise<EventLog> {
  if (kafka) return (await import('./log/kafka/kafka-log.ts')).openKafkaLog(kafka);
  return (await import('./log/sqlite-log.ts')).openSqliteLog(dataDir);
}

/** Picks the back ends that the config names, and runs a hub on them. */
export async function startHub(config: Config, options: HubOptions): Promise<Hub> {
  const { logger } = options;
  const closers: (() => unknown)[] = [];
  const turns = new Mutex();
  const stop = async (): Promise<void> => {
    for (const close of closers.splice(0).reverse()) {
      await Promise.resolve()
        .then(close)
        .catch((error) => logger.warn(`While stopping: ${messageOf(error)}`));
    }
  };

  try {
    if (!config.database) closers.push((await import('./sql/folder-lock.ts')).lockFolder(config.dataDir));
    const server = await listen(config.listen, logger);
    closers.push(server.close);
    const db = await openStore(config);
    closers.push(() => db.close());
    const log = await openLog(config);
    closers.push(() => log.close());

    const metrics = new Metrics();
    const engine: Engine = await Engine.start(config, {
      db,
      log,
      node: config.database ? `${hostname()} ${config.listen.host}:${server.port}` : 'embedded',
      url: server.url,
      clock: systemClock,
      random: Math.random,
      meter: metrics,
      handOffBytes: 16 * 1024 * 1024,
      transportFor,
      openWarehouse,
      reload: () =>
        turns.run(async () => {
          if (closers.length === 0) throw new Problem('unavailable', 'The hub is stopping.');
          const next = reloadedConfig(engine.config);
          await engine.reconfigure(next);
          if (next.listen.tls) server.renew(next.listen.tls);
        }),
      ...options,
    });
    const salesforce = salesforceFace(engine);
    const adminConsole = consoleFace(engine);
    closers.push(() => turns.run(() => engine.stop()), server.close, salesforce.close);
    const operations = operationRoutes(engine, adminConsole.signedIn);
    server.serve(createApp(engine, salesforce, [operations, monitoringFace(engine, metrics), adminConsole.router]));

    const reload = (): Promise<void> =>
      recorded(engine, { client: 'SIGHUP', address: engine.node }, 'reloadConfig', {}, () => engine.reload());
    return { url: server.url, reload, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
