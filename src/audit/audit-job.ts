import type { Cron } from 'croner';
import { raiseAlert } from '../alerts/raise.ts';
import { fenced, idleUntil, reportFailure } from '../mirror/recurring.ts';
import { HOUR, MINUTE } from '../model/duration.ts';
import { messageOf, Problem } from '../model/problem.ts';
import { backoff } from '../runtime/backoff.ts';
import type { Loop } from '../runtime/loop.ts';
import type { Services } from '../services/services.ts';
import type { Fence } from '../store/owners.ts';
import { readTask, saveTask, TASKS, type Task } from '../store/warehouse.ts';
import { type Audit, runAudit } from './run-audit.ts';
import { targetsOf } from './targets.ts';

const JOB = 'unicity audit';
const RETRY = { first: MINUTE, max: 6 * HOUR };

/** The schedule's task has in its body how many tries in a row have failed. */
export function nextAuditAt(schedule: Cron, { ranAt, body: failures = 0 }: Task<number>, now: number): number {
  const last = ranAt ?? now;
  const scheduled = schedule.nextRun(new Date(last))?.getTime() ?? Number.POSITIVE_INFINITY;
  return failures > 0 ? Math.min(scheduled, last + backoff(failures, RETRY)) : scheduled;
}

/** The time of the last audit is stored, so one that fell due while the hub was down runs when it is back. */
export async function runScheduledAudits(hub: Services, schedule: Cron, fence: Fence, loop: Loop): Promise<void> {
  const write = fenced(hub, fence);
  while (loop.running) {
    const task = await hub.db.read((reader) => readTask<number>(reader, TASKS.schedule));
    const now = hub.clock.now();
    if (task.ranAt === null) await write((tx) => saveTask(tx, TASKS.schedule, { ranAt: now }));
    const due = nextAuditAt(schedule, task, now);
    if (due > now) {
      await idleUntil(hub, loop, due);
      continue;
    }

    const audit = await runAudit(hub, targetsOf(hub.config).all, loop).catch((error): Audit => {
      if (loop.running && !(error instanceof Problem)) throw error;
      return { keys: [], problems: [messageOf(error)], unavailable: true };
    });
    if (!loop.running) return;
    const text = audit.problems.join(' ');
    const failures = audit.unavailable ? (task.body ?? 0) + 1 : 0;
    const error = audit.unavailable ? text : null;
    await write((tx) => saveTask(tx, TASKS.schedule, { ranAt: hub.clock.now(), error, body: failures }));
    if (error) await reportFailure(hub, JOB, failures, error);
    else if (text) await raiseAlert(hub, { kind: 'stalled', subject: JOB, text });
    else hub.logger.info({ keys: audit.keys }, `The ${JOB} has checked ${audit.keys.length} keys.`);
  }
}
