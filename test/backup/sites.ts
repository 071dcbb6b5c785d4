import { join } from 'node:path';
import { checkBackupFile, readBackupFile } from '../../src/backup/read-file.ts';
import { restoreBackup } from '../../src/backup/restore.ts';
import type { Site as Opened } from '../../src/backup/site.ts';
import { takeBackup } from '../../src/backup/take-backup.ts';
import { withSite } from '../../src/cli/backup-site.ts';
import { loadConfig } from '../../src/config/load.ts';
import { STORE_MIGRATIONS } from '../../src/store/schema.ts';
import { newSite, type Site, scratchFolder } from '../support/configs.ts';
import type { HubClient } from '../support/hub-client.ts';

export const named = (...names: string[]) => names.map((Name) => ({ id: Name, eventId: Name, fields: { Name } }));

/** A configured site that no hub has run on. It is on the run's back end, unless it is to be embedded. */
export async function emptySite(settings: object, kind?: 'embedded') {
  const site = await newSite();
  if (kind) for (const name in site.backend) delete site.backend[name];
  site.write(settings);
  return site;
}

export async function backUp(site: Site, changes: Partial<Opened> = {}) {
  const file = join(scratchFolder(), 'hub.backup');
  await withSite(loadConfig(site.file), 'read', (opened) => takeBackup({ ...opened, ...changes }, file));
  return file;
}

export async function restore(file: string, site: Site, { move = false, change = (opened: Opened) => opened } = {}) {
  const backup = await checkBackupFile(file, STORE_MIGRATIONS.length);
  await withSite(loadConfig(site.file), 'write', (opened) => restoreBackup(change(opened), backup, { move }));
  return site;
}

/** A backup's events by channel, and its rows by table in a fixed order. */
export async function contentsOf(file: string) {
  const events: Record<string, object[]> = {};
  const tables: Record<string, Record<string, unknown>[]> = {};
  for await (const line of readBackupFile(file)) {
    if (line.type === 'events') events[line.channel] = [...(events[line.channel] ?? []), ...line.events];
    if (line.type !== 'rows') continue;
    const rows = line.rows.map((row) => Object.fromEntries(line.columns.map((name, index) => [name, row[index]])));
    tables[line.table] = [...(tables[line.table] ?? []), ...rows];
  }
  for (const rows of Object.values(tables)) rows.sort((a, b) => JSON.stringify(a).localeCompare(JSON.stringify(b)));
  return { events, tables };
}

/** The names and replay IDs of all the events after one. */
export async function eventsAfter(hub: HubClient, after = 0): Promise<[string, number][]> {
  const { events, next } = await hub.get(`/v1/events/Opportunity?after=${after}&limit=10000`);
  if (events.length === 0) return [];
  return [...events.map(({ id, replayId }) => [id, replayId]), ...(await eventsAfter(hub, next))];
}
