import { raiseAlert } from '../alerts/raise.ts';
import { MINUTE } from '../model/duration.ts';
import type { Loop } from '../runtime/loop.ts';
import type { Services } from '../services/services.ts';
import type { Transaction } from '../sql/database.ts';
import { checkFence, type Fence } from '../store/owners.ts';

/** Waits for a time on the hub's clock, or less: the caller looks again at what is due. */
export async function idleUntil({ clock }: Services, loop: Loop, time: number): Promise<void> {
  const cancel = clock.after(Math.min(time - clock.now(), MINUTE), loop.wake);
  await loop.idle(MINUTE);
  cancel();
}

export function fenced({ db }: Services, fence: Fence): (work: (tx: Transaction) => unknown) => Promise<void> {
  return (work) =>
    db.transaction(async (tx) => {
      await checkFence(tx, fence);
      await work(tx);
    });
}

/** A passing failure is only logged. One that lasts for this many tries raises an alert, once. */
const ALERT_AFTER = 4;

export async function reportFailure(hub: Services, job: string, failures: number, error: string): Promise<void> {
  const text = `The ${job} has failed, and will be tried again: ${error}`;
  if (failures === ALERT_AFTER) await raiseAlert(hub, { kind: 'stalled', subject: job, text });
  else if (failures === 1) hub.logger.warn({ loop: job }, text);
}
