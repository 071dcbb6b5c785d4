import type { Milliseconds } from '../model/duration.ts';
import type { Clock } from '../runtime/clock.ts';
import { Loop } from '../runtime/loop.ts';
import type { Database, Reader } from '../sql/database.ts';
import { type ChannelRow, readChannel } from '../store/channels.ts';
import type { Stream } from './stream.ts';

/** Catches a signal that was lost, and the end of an index's building, which sends none. */
const POLL: Milliseconds = 100;

type Attempt<T> = (reader: Reader, row: ChannelRow) => Promise<T | undefined>;

/** Lets requests that come together share one trip to the log or the store. Each joins only a trip that has not started. */
class SharedTrips<Passenger, Result> {
  private readonly next = new WeakMap<Stream, { passengers: Passenger[]; result: Promise<Result> }>();
  private readonly last = new WeakMap<Stream, Promise<unknown>>();

  async join(
    stream: Stream,
    passenger: Passenger,
    travel: (passengers: readonly Passenger[]) => Promise<Result>,
  ): Promise<[Result, seat: number]> {
    let trip = this.next.get(stream);
    if (!trip) {
      const passengers: Passenger[] = [];
      const result = Promise.allSettled([this.last.get(stream)]).then(() => {
        this.next.delete(stream);
        return travel(passengers);
      });
      trip = { passengers, result };
      this.next.set(stream, trip);
      // Without the result, which would keep the records that it holds in memory.
      this.last.set(
        stream,
        Promise.allSettled([result]).then(() => {}),
      );
    }
    const seat = trip.passengers.push(passenger) - 1;
    return [await trip.result, seat];
  }
}

const toLog = new SharedTrips<void, { end: number }>();
const toStore = new SharedTrips<Attempt<unknown>, unknown[]>();

/** The offset after all that any node has logged by now. */
export async function endOfLog(stream: Stream): Promise<number> {
  const [{ end }] = await toLog.join(stream, undefined, () => stream.log.bounds());
  return end;
}

/**
 * Tries `attempt` on a snapshot of the store now, and again whenever the channel's subscriber has moved on, until it
 * gives something. Gives nothing once `limit` has passed, and throws once the signal has aborted.
 */
export async function whenSettled<T>(
  { db, clock }: { readonly db: Database; readonly clock: Pick<Clock, 'now'> },
  stream: Stream,
  limit: Milliseconds,
  attempt: Attempt<T>,
  signal?: AbortSignal,
): Promise<T | undefined> {
  const tryAll = (attempts: readonly Attempt<unknown>[]): Promise<unknown[]> =>
    db.read(async (reader) => {
      const row = await readChannel(reader, stream.channel.name);
      return Promise.all(attempts.map((one) => one(reader, row)));
    });
  const deadline = clock.now() + limit;
  const loop = new Loop();
  db.signals.on(stream.processedTopic, loop.wake, loop.signal);
  try {
    for (;;) {
      signal?.throwIfAborted();
      const [results, seat] = await toStore.join(stream, attempt, tryAll);
      if (results[seat] !== undefined || clock.now() >= deadline) return results[seat] as T | undefined;
      await loop.idle(POLL);
    }
  } finally {
    loop.stop();
  }
}
