import { syncMirror } from '../mirror/mirror-requests.ts';
import { unique } from '../runtime/collections.ts';
import type { Services } from '../services/services.ts';
import { resolveUnaudited } from '../store/findings.ts';
import { uncopiedFindings } from '../store/warehouse.ts';
import { type Watcher, withSession } from '../warehouse/warehouse.ts';
import { auditTable, type KeyCounts, type TableAudit } from './audit-table.ts';
import { type Target, targetsOf } from './targets.ts';

export interface Audit {
  readonly keys: KeyCounts[];
  /** What could not be audited, or was audited while its mirror was behind. */
  readonly problems: string[];
  /** The warehouse failed on some table, where another try may not. */
  readonly unavailable: boolean;
}

/** Audits the targets as they are now, and leaves the audit table up to date. Throws if it cannot connect. */
export async function runAudit(hub: Services, targets: readonly Target[], watcher?: Watcher): Promise<Audit> {
  const { db, warehouse, config } = hub;
  const audited = targetsOf(config).all.map(({ name }) => name);
  await db.transaction(async (tx) => resolveUnaudited(tx, audited, hub.clock.now()));
  if (!warehouse || targets.length === 0) return { keys: [], problems: [], unavailable: false };

  return withSession(
    warehouse,
    async (session) => {
      const before = targets.some(({ mirrored }) => mirrored) ? await syncMirror(hub, [], watcher) : null;
      const tables: TableAudit[] = [];
      for (const target of targets) tables.push(await auditTable(hub, session, target));
      const changed = await db.read((reader) => uncopiedFindings(reader, '', 1));
      const after = changed.length > 0 && !before ? await syncMirror(hub, [], watcher) : null;
      return {
        keys: tables.flatMap(({ keys }) => keys),
        problems: unique([before, ...tables.map(({ error }) => error), after].filter((problem) => problem !== null)),
        unavailable: tables.some(({ unavailable }) => unavailable),
      };
    },
    watcher,
  );
}
