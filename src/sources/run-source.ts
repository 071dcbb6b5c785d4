import type { Source } from '../config/sections/sources.ts';
import { SECOND } from '../model/duration.ts';
import { messageOf } from '../model/problem.ts';
import { backoff } from '../runtime/backoff.ts';
import { Loop } from '../runtime/loop.ts';
import type { Services } from '../services/services.ts';
import type { Fence } from '../store/owners.ts';
import { retryTopic } from '../store/sources.ts';
import { retryUnread } from './retry-unread.ts';
import { SourceIntake } from './source-intake.ts';
import type { SourceReader } from './source-type.ts';
import { typeOf } from './source-types.ts';

const RESTART = { first: 200, max: 15 * SECOND };
/** An admin's retry is signalled. This catches a signal that was lost. */
const POLL = 15 * SECOND;

/** The upstream's trouble is a normal outcome: it shows in status, and the source tries again. */
async function keepReading(reader: SourceReader, intake: SourceIntake, loop: Loop): Promise<void> {
  for (let failures = 1; loop.running; await loop.idle(backoff(failures++, RESTART))) {
    const started = performance.now();
    await reader.run(loop).catch((error) => (loop.running ? intake.setFault(messageOf(error)) : undefined));
    if (performance.now() - started > 2 * RESTART.max) failures = 1;
  }
}

async function keepRetrying(hub: Services, reader: SourceReader, intake: SourceIntake, loop: Loop): Promise<void> {
  const asked = new Loop();
  loop.signal.addEventListener('abort', asked.wake);
  hub.db.signals.on(retryTopic(intake.source.name), asked.wake, loop.signal);
  while (loop.running) if (!(await retryUnread(hub, intake, reader))) await asked.idle(POLL);
}

export async function runSource(hub: Services, source: Source, fence: Fence, loop: Loop): Promise<void> {
  const intake = await SourceIntake.open(hub, source, fence, loop);
  const reader = (await typeOf(source)).open(source, intake, hub);
  const faults: unknown[] = [];
  const fail = (error: unknown): void => {
    if (loop.running) faults.push(error);
    loop.stop();
  };
  await Promise.all([
    keepReading(reader, intake, loop).catch(fail),
    keepRetrying(hub, reader, intake, loop).catch(fail),
  ]);
  await reader.close();
  const fault = intake.failure ?? faults[0];
  if (fault) throw fault;
}
