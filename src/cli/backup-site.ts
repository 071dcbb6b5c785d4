import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { POSTGRES, SQLITE } from '../backup/bulk.ts';
import type { Site } from '../backup/site.ts';
import type { Config } from '../config/config.ts';
import { openLog, openStore } from '../hub.ts';
import { systemClock } from '../runtime/clock.ts';
import { lockFolder } from '../sql/folder-lock.ts';
import { STORE_MIGRATIONS } from '../store/schema.ts';

/** Opens the store and the log that a config names: beside a running hub to read, and alone to write. */
export async function withSite<T>(config: Config, to: 'read' | 'write', work: (site: Site) => Promise<T>): Promise<T> {
  const { database, dataDir } = config;
  if (!database && to === 'read' && !existsSync(join(dataDir, 'store.sqlite'))) {
    throw new Error(`No hub has kept its data in ${dataDir}.`);
  }
  const closers: (() => unknown)[] = !database && to === 'write' ? [lockFolder(dataDir)] : [];
  try {
    const db = await openStore(config);
    closers.push(() => db.close());
    const log = await openLog(config);
    closers.push(() => log.close());
    const channels = config.channels.all.map(({ name }) => name);
    const bulk = database ? POSTGRES : SQLITE;
    return await work({ db, bulk, log, channels, migrations: STORE_MIGRATIONS, clock: systemClock });
  } finally {
    for (const close of closers.reverse()) await close();
  }
}
