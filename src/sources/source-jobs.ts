import type { Job } from '../cluster/ownership.ts';
import type { Services } from '../operations/services.ts';

export function sourceJobs(_hub: Services): [name: string, job: Job][] {
  return [];
}
