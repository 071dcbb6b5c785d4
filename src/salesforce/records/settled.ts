import type { Milliseconds } from '../../model/duration.ts';
import type { Services } from '../../operations/services.ts';
import { Loop } from '../../runtime/loop.ts';
import type { Reader } from '../../sql/database.ts';
import { type ChannelRow, readChannel } from '../../store/channels.ts';
import type { Stream } from '../../subscriber/stream.ts';

/** Catches a signal that was lost, and the end of an index's building, which sends none. */
const POLL: Milliseconds = 100;

/**
 * Tries `attempt` on a snapshot of the store now, and again whenever the channel's subscriber has moved on, until it
 * gives something. Gives nothing once `limit` has passed.
 */
export async function whenSettled<T>(
  { db, clock }: Services,
  stream: Stream,
  limit: Milliseconds,
  attempt: (reader: Reader, row: ChannelRow) => Promise<T | undefined>,
): Promise<T | undefined> {
  const deadline = clock.now() + limit;
  const loop = new Loop();
  db.signals.on(stream.processedTopic, loop.wake, loop.signal);
  try {
    for (;;) {
      const result = await db.read(async (reader) => attempt(reader, await readChannel(reader, stream.channel.name)));
      if (result !== undefined || clock.now() >= deadline) return result;
      await loop.idle(POLL);
    }
  } finally {
    loop.stop();
  }
}
