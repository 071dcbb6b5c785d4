import type { Job } from '../cluster/ownership.ts';
import type { Services } from '../services/services.ts';

export function sourceJobs(hub: Services): [name: string, job: Job][] {
  return hub.config.sources.all.map((source) => [
    `source ${source.name}`,
    async (fence, loop) => (await import('./run-source.ts')).runSource(hub, source, fence, loop),
  ]);
}
