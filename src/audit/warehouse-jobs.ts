import type { Job } from '../cluster/ownership.ts';
import type { Services } from '../services/services.ts';

export const ONE_MACHINE_ONLY =
  'A DuckDB file takes one process at a time, and nodes on other machines would each get a file of their own. ' +
  'Run one node, or use Snowflake.';

export function warehouseJobs(hub: Services): [name: string, job: Job][] {
  const { warehouse, database } = hub.config;
  if (!warehouse) return [];
  if (warehouse.type === 'duckdb' && database) hub.logger.warn(ONE_MACHINE_ONLY);
  const { schedule } = warehouse.audit;
  const mirror: Job = async (fence, loop) => (await import('../mirror/mirror-job.ts')).runMirror(hub, fence, loop);
  const jobs: [string, Job][] = [['warehouse mirror', mirror]];
  if (schedule) {
    jobs.push([
      'unicity audit',
      async (fence, loop) => (await import('./audit-job.ts')).runScheduledAudits(hub, schedule, fence, loop),
    ]);
  }
  return jobs;
}
