import type { WarehouseSettings } from '../config/sections/warehouse.ts';
import { SECOND } from '../model/duration.ts';
import { messageOf } from '../model/problem.ts';
import { printable } from '../model/values.ts';
import { backoff } from '../runtime/backoff.ts';
import type { Loop } from '../runtime/loop.ts';
import type { Services } from '../services/services.ts';
import type { Fence } from '../store/owners.ts';
import { readTask, saveTask, TASKS } from '../store/warehouse.ts';
import { requireWarehouse } from '../warehouse/read-table.ts';
import type { Session } from '../warehouse/warehouse.ts';
import { copyFindings } from './findings-table.ts';
import { MIRROR_ANSWERED, MIRROR_ASKED } from './mirror-requests.ts';
import { ObjectMirror, shapeOf } from './object-mirror.ts';
import { fenced, idleUntil, reportFailure } from './recurring.ts';
import { placeOf, type Round } from './round.ts';

const FIRST_RETRY = 15 * SECOND;

/** A table that fails does not keep the others waiting. Gives the first failure. */
async function syncAll(round: Round, { mirror }: WarehouseSettings): Promise<string | null> {
  const tasks: [string, () => Promise<void>][] = mirror.objects.map((object) => [
    TASKS.mirrorOf(object.name),
    () => new ObjectMirror(round, object).sync(),
  ]);
  tasks.push([TASKS.findings, () => copyFindings(round)]);
  let firstError: string | null = null;
  for (const [task, work] of tasks) {
    const error = await work().then(
      () => null,
      (cause) => printable(messageOf(cause)),
    );
    if (!round.loop.running) break;
    firstError ??= error;
    await round.write((tx) => saveTask(tx, task, { error }));
  }
  return firstError;
}

/** The only writer of the hub's tables in the warehouse. It has a round at its interval, and one when it is asked. */
export async function runMirror(hub: Services, fence: Fence, loop: Loop): Promise<void> {
  const [warehouse, settings] = requireWarehouse(hub);
  const { objects, every } = settings.mirror;
  const place = placeOf(settings);
  const shapes = [place, ...objects.map((object) => shapeOf(place, object))].join();
  const write = fenced(hub, fence);
  hub.db.signals.on(MIRROR_ASKED, loop.wake, loop.signal);

  for (let failures = 0; loop.running; ) {
    const { asked, answered, ranAt, error, body } = await hub.db.read((reader) => readTask(reader, TASKS.mirror));
    const wait = error ? Math.min(every, backoff(failures || 1, { first: FIRST_RETRY, max: every })) : every;
    const due = ranAt === null || body !== shapes || asked > answered ? 0 : ranAt + wait;
    if (due > hub.clock.now()) {
      await idleUntil(hub, loop, due);
      continue;
    }

    let connecting: Promise<Session> | undefined;
    const session = (): Promise<Session> => {
      connecting ??= warehouse.connect(loop);
      return connecting;
    };
    const failure = await syncAll({ hub, loop, place, thorough: asked > answered, session, write }, settings).finally(
      () =>
        connecting?.then(
          (open) => open.close(),
          () => {},
        ),
    );
    if (!loop.running) return;
    await write((tx) =>
      saveTask(tx, TASKS.mirror, { answered: asked, ranAt: hub.clock.now(), error: failure, body: shapes }),
    );
    hub.db.signals.send(MIRROR_ANSWERED);
    failures = failure ? failures + 1 : 0;
    if (failure) await reportFailure(hub, 'warehouse mirror', failures, failure);
  }
}
