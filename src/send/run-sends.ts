import type { Logger } from 'pino';
import type { MessageParts } from '../messages/parts.ts';
import { SECOND } from '../model/duration.ts';
import { exclusionLine, type Send } from '../model/send.ts';
import type { Loop } from '../runtime/loop.ts';
import { checkFence, type Fence } from '../store/owners.ts';
import { hasEnded, lockSend, saveSend, unfinishedSends } from '../store/sends.ts';
import { caughtUp } from '../subscriber/caught-up.ts';
import type { Stream } from '../subscriber/stream.ts';
import type { WarehouseAccess } from '../warehouse/read-table.ts';
import { SendFailure, SendRun } from './send-run.ts';

export const SEND_ADDED = 'send added';

type Parts = MessageParts &
  WarehouseAccess & { readonly logger: Logger; readonly streams: ReadonlyMap<string, Stream> };

/** Runs the batch sends one at a time, so that an earlier reading of a table never overtakes a later one. */
export async function runSends(hub: Parts, fence: Fence, loop: Loop): Promise<void> {
  hub.db.signals.on(SEND_ADDED, loop.wake, loop.signal);
  while (loop.running) {
    const [send] = await hub.db.read(unfinishedSends);
    if (!send) {
      await loop.idle(5 * SECOND);
      continue;
    }
    const error = await attempt(hub, send, fence, loop);
    if (loop.running) await finish(hub, send.id, error, fence);
  }
}

/** Gives the reason why the send cannot go on, if there is one. */
async function attempt(hub: Parts, send: Send, fence: Fence, loop: Loop): Promise<string | null> {
  try {
    const run = new SendRun(hub, send, fence, loop);
    await caughtUp(hub.db, hub.streams.get(run.target.destination.channel.name) as Stream, loop.signal);
    await run.run();
    return null;
  } catch (error) {
    if (error instanceof SendFailure || !loop.running) return (error as Error).message;
    throw error;
  }
}

async function finish({ db, logger }: Parts, id: string, error: string | null, fence: Fence): Promise<void> {
  const send = await db.transaction(async (tx) => {
    const [, found] = await Promise.all([checkFence(tx, fence), lockSend(tx, id)]);
    if (!found || hasEnded(found)) return found;
    const ended: Send = { ...found, state: error ? 'failed' : 'done', error };
    saveSend(tx, ended);
    return ended;
  });
  if (!send) return;
  const { destination, dryRun, state, examined, queued, duplicates, deleted, incomplete, failed } = send;
  const log = logger.child({ send: id, destination, dryRun });
  log.info({ duplicates }, exclusionLine(duplicates));
  log[send.error || incomplete + failed > 0 ? 'warn' : 'info'](
    { state, examined, queued, deleted, incomplete, failed },
    `The send to ${destination} has ended. ${send.error ?? ''}`.trimEnd(),
  );
}
