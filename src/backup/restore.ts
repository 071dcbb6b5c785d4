import { Readable } from 'node:stream';
import { isDeepStrictEqual } from 'node:util';
import type { ChannelLog } from '../log/event-log.ts';
import type { Transaction } from '../sql/database.ts';
import { CREATE_VERSIONS, migrate, RESTORING } from '../sql/migrate.ts';
import { LOCK_SETUP, raw, sql } from '../sql/sql.ts';
import { type EventsPart, type Header, type LogSpan, MAGIC, type Part, type RowsPart } from './format.ts';
import { type CheckedBackup, readBackupFile } from './read-file.ts';
import { jumpAt, renumber } from './renumber.ts';
import { isRunning, type Site, storeVersion } from './site.ts';
import { type Table, tablesOf } from './tables.ts';

interface RestoreOptions {
  /** The original never ran after the backup, so replay IDs go on without a jump. */
  readonly move?: boolean;
}

interface TargetLog extends LogSpan {
  readonly log: ChannelLog;
  /** How many events an unfinished restore left in it. */
  readonly found: number;
}

function logInUse(channel: string): Error {
  return new Error(
    `The log of ${channel} has other events already, and a restore needs an empty one. Choose another dataDir or kafka.topicPrefix.`,
  );
}

/** Throws unless the store is empty. Says whether an unfinished restore has marked it. */
async function lockEmptyStore(tx: Transaction, site: Site): Promise<boolean> {
  tx.run(site.bulk.patience);
  tx.run(LOCK_SETUP);
  const version = await storeVersion(tx, site);
  if (version <= 0) return version === RESTORING;
  const state = (await isRunning(tx)) ? 'A hub is running on this store' : 'This store holds a hub already';
  throw new Error(`${state}, and a restore needs an empty one. Choose another dataDir or database.`);
}

async function openTarget(site: Site, span: LogSpan, resuming: boolean): Promise<TargetLog> {
  const log = await site.log.open(span.channel);
  const { start, end } = await log.bounds();
  if (start > 0 || end > (resuming ? span.end - span.start : 0)) throw logInUse(span.channel);
  return { ...span, log, found: end };
}

/** A log cannot be rolled back, so what an unfinished restore left is compared and kept. */
async function putEvents({ channel, log, start, found }: TargetLog, { offset, events }: EventsPart): Promise<void> {
  const first = offset - start;
  const present = Math.max(0, Math.min(found - first, events.length));
  for (let index = 0; index < present; ) {
    const entries = await log.read(first + index, { events: present - index, bytes: 8 * 1024 * 1024 });
    const same = entries.length > 0 && entries.every(({ event }) => isDeepStrictEqual(event, events[index++]));
    if (!same) throw logInUse(channel);
  }
  if (present === events.length) return;
  const offsets = await log.append(events.slice(present));
  if (offsets.at(-1) !== first + events.length - 1) throw logInUse(channel);
}

/** Names from the file reach SQL only once they are found among `tables`. */
function rowWriter(tx: Transaction, tables: readonly Table[]): (part: RowsPart) => Promise<unknown> {
  const emptied = new Set<string>();
  return ({ table, columns, rows }) => {
    const known = new Map(Object.entries(tables.find((candidate) => candidate.table === table)?.columns ?? {}));
    const types = columns.map((name) => {
      const type = known.get(name);
      if (!type) throw new Error(`The backup has a column ${table}.${name}, which this release does not know.`);
      return [name, type] as const;
    });
    // A migration may have put in a first row.
    if (!emptied.has(table)) tx.run(raw(`DELETE FROM ${table}`));
    emptied.add(table);
    tx.insertMany({ table, columns: Object.fromEntries(types) }, rows.flat());
    return tx.query(sql`SELECT 1`);
  };
}

async function fill(tx: Transaction, site: Site, { file, header }: CheckedBackup, logs: TargetLog[]): Promise<void> {
  const store = { transaction: <T>(work: (tx: Transaction) => Promise<T>) => work(tx) };
  const migrationsThen = site.migrations.slice(0, header.store);
  tx.run(sql`DELETE FROM postrider_migrations`);
  await migrate(store, migrationsThen, 'store');
  const putRows = rowWriter(tx, await tablesOf(migrationsThen));
  const remakeIndexes = await site.bulk.dropIndexes(tx);
  // The next line is parsed while this one is stored.
  const lines: AsyncIterable<Header | Part> = Readable.from(readBackupFile(file), { highWaterMark: 1 });
  for await (const line of lines) {
    if (line.type === 'rows') await putRows(line);
    else if (line.type !== MAGIC) await putEvents(logs.find((log) => log.channel === line.channel) as TargetLog, line);
    else if (!isDeepStrictEqual(line, header)) throw new Error(`${file} changed while it was read.`);
  }
  for (const statement of remakeIndexes) tx.run(statement);
  await migrate(store, site.migrations, 'store');
}

/**
 * Marks the store first, so that no hub starts on it. One transaction then fills it and takes the mark away, which makes
 * any failure leave only the mark and the start of the logs, from which the same command goes on.
 */
export async function restoreBackup(site: Site, backup: CheckedBackup, { move }: RestoreOptions = {}): Promise<void> {
  const { file, header } = backup;
  if (move && !header.stopped) {
    throw new Error(
      `${file} was taken while the hub ran, so the hub may have used later replay IDs. Leave out --move, or stop the hub and back it up again.`,
    );
  }
  // The original may have had channels that were added to the config after the backup.
  const added = site.channels.filter((name) => !header.logs.some(({ channel }) => channel === name));
  const spans = [...header.logs, ...added.map((channel) => ({ channel, start: 0, end: 0 }))];

  const logs = await site.db.transaction(async (tx) => {
    const resuming = await lockEmptyStore(tx, site);
    const targets: TargetLog[] = [];
    for (const span of spans) targets.push(await openTarget(site, span, resuming));
    tx.run(CREATE_VERSIONS);
    tx.run(sql`INSERT INTO postrider_migrations (version) VALUES (${RESTORING}) ON CONFLICT DO NOTHING`);
    return targets;
  });
  await site.db.transaction(async (tx) => {
    await lockEmptyStore(tx, site);
    await fill(tx, site, backup, logs);
    await renumber(tx, spans, move ? undefined : jumpAt(site.clock.now(), Date.parse(header.takenAt)));
  });
}
