import { z } from 'zod';
import { nextAuditAt } from '../audit/audit-job.ts';
import type { KeyCounts } from '../audit/audit-table.ts';
import { targetsOf } from '../audit/targets.ts';
import { ONE_MACHINE_ONLY } from '../audit/warehouse-jobs.ts';
import type { WarehouseSettings } from '../config/sections/warehouse.ts';
import { syncMirror } from '../mirror/mirror-requests.ts';
import type { MirrorState } from '../mirror/object-mirror.ts';
import { unique } from '../runtime/collections.ts';
import type { Services } from '../services/services.ts';
import type { Reader } from '../sql/database.ts';
import { readChannel } from '../store/channels.ts';
import { listNodes, NODE_SILENCE } from '../store/owners.ts';
import { readTask, TASKS } from '../store/warehouse.ts';
import { requireWarehouse } from '../warehouse/read-table.ts';
import { isoTime, operation, timestamp } from './operation.ts';
import { keyCounts } from './unicity.ts';

const error = z.string().nullable();

export const warehouseSchema = z.object({
  type: z.enum(['duckdb', 'snowflake']),
  problems: z.array(z.string()),
  mirror: z.array(
    z.object({
      object: z.string(),
      loading: z.boolean().describe('A full load has not ended'),
      lag: z.int().describe('The events that are not in the table yet'),
      mergedAt: timestamp.nullable(),
      error,
    }),
  ),
  mirroredAt: timestamp.nullable().describe('When the mirror last looked for changes'),
  audits: z.array(z.object({ object: z.string(), auditedAt: timestamp.nullable(), keys: z.array(keyCounts), error })),
  nextAuditAt: timestamp.nullable(),
});

type WarehouseView = z.output<typeof warehouseSchema>;

async function view({ config, clock }: Services, settings: WarehouseSettings, reader: Reader): Promise<WarehouseView> {
  const mirrors = settings.mirror.objects.map(async ({ name }) => {
    const [{ body, ranAt, error }, { cursor, base }] = await Promise.all([
      readTask<MirrorState>(reader, TASKS.mirrorOf(name)),
      readChannel(reader, name),
    ]);
    const lag = Math.max(0, cursor - Math.max(base, body?.cursor ?? 0));
    return { object: name, loading: body?.loadedTo !== null, lag, mergedAt: isoTime(ranAt), error };
  });
  const audited = targetsOf(config).all.map(async ({ name }) => {
    const { body = [], ranAt, error } = await readTask<KeyCounts[]>(reader, TASKS.auditOf(name));
    return { object: name, auditedAt: isoTime(ranAt), keys: body, error };
  });
  const [mirror, audits, round, findings, scheduled, nodes] = await Promise.all([
    Promise.all(mirrors),
    Promise.all(audited),
    readTask(reader, TASKS.mirror),
    readTask(reader, TASKS.findings),
    readTask<number>(reader, TASKS.schedule),
    listNodes(reader, NODE_SILENCE),
  ]);
  const { schedule } = settings.audit;
  const next = schedule ? nextAuditAt(schedule, scheduled, clock.now()) : Number.POSITIVE_INFINITY;
  const problems = [
    settings.type === 'duckdb' && nodes.length > 1 && ONE_MACHINE_ONLY,
    ...[...mirror, findings].map(({ error }) => error && `The mirror is behind: ${error}`),
    ...audits.map(({ error }) => error),
    schedule && scheduled.error && `The scheduled audit is overdue: ${scheduled.error}`,
  ];
  return {
    type: settings.type,
    problems: unique(problems.filter((problem) => typeof problem === 'string')),
    mirror,
    mirroredAt: isoTime(round.ranAt),
    audits,
    nextAuditAt: Number.isFinite(next) ? isoTime(next) : null,
  };
}

/** It asks nothing of the warehouse, so it costs nothing there and works through an outage. */
export async function viewWarehouse(hub: Services): Promise<WarehouseView | null> {
  const { warehouse } = hub.config;
  return warehouse ? hub.db.read((reader) => view(hub, warehouse, reader)) : null;
}

export const mirrorNow = operation({
  method: 'POST',
  path: '/v1/warehouse/mirror',
  summary: 'Merge the waiting changes into the warehouse now or, with reload, every record',
  access: 'admin',
  input: z.strictObject({ reload: z.boolean().default(false) }),
  output: z.object({ mirror: warehouseSchema.shape.mirror, problem: error }),
  async run(hub, { reload }) {
    const [, settings] = requireWarehouse(hub);
    const problem = await syncMirror(hub, reload ? settings.mirror.objects.map(({ name }) => name) : []);
    return { mirror: (await hub.db.read((reader) => view(hub, settings, reader))).mirror, problem };
  },
});
