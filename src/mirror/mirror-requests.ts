import { MINUTE, SECOND } from '../model/duration.ts';
import { Loop } from '../runtime/loop.ts';
import type { Services } from '../services/services.ts';
import { askFor, readTask, TASKS } from '../store/warehouse.ts';
import type { Watcher } from '../warehouse/warehouse.ts';

export const MIRROR_ASKED = 'mirror asked';
export const MIRROR_ANSWERED = 'mirror answered';

const LONGEST_WAIT = MINUTE;

/**
 * Has the mirror's node run a round now, with a full load of the objects in `reload`, and waits for it. Gives the
 * reason if the warehouse is not up to date after that.
 */
export async function syncMirror(
  { db }: Services,
  reload: readonly string[] = [],
  watcher: Watcher = {},
): Promise<string | null> {
  const request = await db.transaction(async (tx) => {
    for (const object of reload) await askFor(tx, TASKS.mirrorOf(object));
    return askFor(tx, TASKS.mirror);
  });
  const waiter = new Loop(() => watcher.progress?.());
  db.signals.on(MIRROR_ANSWERED, waiter.wake, waiter.signal);
  db.signals.send(MIRROR_ASKED);
  try {
    for (const start = performance.now(); performance.now() - start < LONGEST_WAIT; await waiter.idle(SECOND)) {
      watcher.signal?.throwIfAborted();
      const { answered, error } = await db.read((reader) => readTask(reader, TASKS.mirror));
      if (answered >= request) return error && `The mirror is behind: ${error}`;
    }
    return 'The mirror is still at work. See how far it is with: postrider status --json';
  } finally {
    waiter.stop();
  }
}
