import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { openKafkaLog } from '../../src/log/kafka/kafka-log.ts';
import { openSqliteLog } from '../../src/log/sqlite-log.ts';
import { openPostgres } from '../../src/sql/postgres-database.ts';
import { openSqlite } from '../../src/sql/sqlite-database.ts';
import type { Site } from './configs.ts';

// A site's store and log, opened behind the hub's back. They close with the test.

function dataDir({ folder }: Site) {
  mkdirSync(join(folder, 'data'), { recursive: true });
  return join(folder, 'data');
}

export function openStoreOf(site: Site) {
  const db = site.backend.database
    ? openPostgres(site.backend.database)
    : openSqlite(join(dataDir(site), 'store.sqlite'));
  onTestFinished(() => db.close());
  return db;
}

export async function openLogOf(site: Site) {
  const log = await (site.backend.kafka ? openKafkaLog(site.backend.kafka) : openSqliteLog(dataDir(site)));
  onTestFinished(() => log.close());
  return log;
}
