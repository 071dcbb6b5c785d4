import { hostname } from 'node:os';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { createApp } from './api/app.ts';
import { listen } from './api/http-server.ts';
import type { Config } from './config/config.ts';
import { type Surroundings, startEngine } from './engine.ts';
import type { EventLog } from './log/event-log.ts';
import { messageOf } from './model/problem.ts';
import { systemClock } from './runtime/clock.ts';
import { salesforceFace } from './salesforce/face.ts';
import type { Database } from './sql/database.ts';
import { transportFor } from './transports.ts';
import { openWarehouse } from './warehouse/open-warehouse.ts';

export interface Hub {
  readonly url: string;
  /** Answers the requests in hand, waits briefly for deliveries in flight, and closes everything. */
  stop(): Promise<void>;
}

export type HubOptions = { readonly logger: Logger } & Partial<Pick<Surroundings, 'clock' | 'random' | 'handOffBytes'>>;

async function openStore({ database, dataDir }: Config): Promise<Database> {
  if (database) return (await import('./sql/postgres-database.ts')).openPostgres(database);
  return (await import('./sql/sqlite-database.ts')).openSqlite(join(dataDir, 'store.sqlite'));
}

async function openLog({ kafka, dataDir }: Config): Promise<EventLog> {
  if (kafka) return (await import('./log/kafka/kafka-log.ts')).openKafkaLog(kafka);
  return (await import('./log/sqlite-log.ts')).openSqliteLog(dataDir);
}

/** Picks the back ends that the config names, and runs a hub on them. */
export async function startHub(config: Config, options: HubOptions): Promise<Hub> {
  const { logger } = options;
  const closers: (() => unknown)[] = [];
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

    const engine = await startEngine(config, {
      db,
      log,
      node: config.database ? `${hostname()} ${config.listen.host}:${server.port}` : 'embedded',
      clock: systemClock,
      random: Math.random,
      handOffBytes: 24 * 1024 * 1024,
      url: server.url,
      transportFor,
      openWarehouse,
      ...options,
    });
    const salesforce = salesforceFace(engine);
    closers.push(engine.stop, server.close, salesforce.close);
    server.serve(createApp(engine, [salesforce.router]));
    return { url: server.url, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
