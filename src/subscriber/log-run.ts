import type { Logger } from 'pino';
import type { Rejection } from '../unicity/primary-keys.ts';
import type { StreamEntry } from './stream.ts';

const MOST_NAMED = 10;

/** Tells the operator of a committed run: its first set-aside events, and at the debug level every event. */
export function logRun(
  logger: Logger,
  channel: string,
  entries: readonly StreamEntry[],
  rejections: readonly Rejection[],
): void {
  const named = ({ replayId, event }: StreamEntry): object => {
    return { channel, replayId, eventId: event.eventId, record: event.id };
  };
  for (const rejection of rejections.slice(0, MOST_NAMED)) {
    logger.warn({ ...named(rejection), code: rejection.code }, `An event of ${channel} was set aside.`);
  }
  if (!logger.isLevelEnabled('debug')) return;
  for (const entry of entries) logger.debug(named(entry), `Processed an event of ${channel}.`);
}
