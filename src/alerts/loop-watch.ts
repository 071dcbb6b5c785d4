import { v7 } from 'uuid';
import type { Alert } from '../model/alert.ts';
import { MINUTE, type Milliseconds, SECOND } from '../model/duration.ts';
import type { LoopBody, LoopStatus } from '../runtime/supervisor.ts';
import type { Services } from '../services/services.ts';
import { logAlert, publishAlerts } from './raise.ts';

/** Failures that end sooner, as in a failover, are what restarts are for. */
const PERSISTENT: Milliseconds = 5 * SECOND;
/** A loop that has not failed for this long has recovered. It is longer than it takes to notice a stall. */
const CALM: Milliseconds = 5 * MINUTE;

interface Trouble {
  readonly since: number;
  lastAt: number;
  failures: number;
  error: string;
  told: boolean;
}

/** Turns this node's loop statuses into alerts: one for each spell of trouble, however many loops share its cause. */
export class LoopWatch {
  private restarts = new Map<string, number>();
  private readonly troubles = new Map<string, Trouble>();

  constructor(private readonly node: string) {}

  check(statuses: readonly LoopStatus[], now: number): Alert | undefined {
    for (const [name, { lastAt }] of this.troubles) if (now - lastAt > CALM) this.troubles.delete(name);
    for (const { name, restarts, lastError: error = '' } of statuses) {
      const failures = restarts - (this.restarts.get(name) ?? 0);
      if (failures <= 0) continue;
      const earlier = this.troubles.get(name) ?? { since: now, failures: 0, told: false };
      this.troubles.set(name, { ...earlier, lastAt: now, failures: earlier.failures + failures, error });
    }
    this.restarts = new Map(statuses.map(({ name, restarts }) => [name, restarts]));

    const untold = [...this.troubles].filter(([, { told, lastAt }]) => !told && now - lastAt <= PERSISTENT);
    const [subject] = untold.find(([, trouble]) => isSerious(trouble)) ?? [];
    if (subject === undefined) return undefined;
    for (const [, trouble] of untold) trouble.told = true;
    const causes = untold.map(([name, { error }]) => `${name}: ${error.slice(0, 500)}`);
    const text = [`Work has stalled on the node ${this.node}, and is being restarted.`, ...causes.slice(0, 20)];
    return { kind: 'stalled', subject, text: [...text, 'See: postrider status'].join('\n'), count: untold.length };
  }
}

function isSerious({ since, lastAt, failures, error }: Trouble): boolean {
  return error.startsWith('no progress') || (failures > 3 && lastAt - since >= PERSISTENT);
}

/** Runs on every node. The store or the log may be the cause, so an alert waits in memory until the log takes it. */
export function watchLoops(hub: Services): LoopBody {
  const watch = new LoopWatch(hub.node);
  const unpublished: (Alert & { eventId: string })[] = [];
  let publishing: Promise<unknown> | undefined;
  return async (loop) => {
    for (; loop.running; await loop.idle(SECOND)) {
      const alert = watch.check(hub.supervisor.status(), performance.now());
      if (alert) {
        logAlert(hub, alert);
        unpublished.push({ ...alert, eventId: v7() });
      }
      const count = unpublished.length;
      if (count === 0 || publishing) continue;
      // Not awaited: a log that hangs must not keep the next alert from being logged.
      publishing = publishAlerts(hub, unpublished)
        .then(
          () => unpublished.splice(0, count),
          (error) => hub.logger.debug({ err: error }, 'An alert could not be published yet.'),
        )
        .finally(() => {
          publishing = undefined;
        });
    }
  };
}
