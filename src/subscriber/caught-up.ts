import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../model/duration.ts';
import { Problem } from '../model/problem.ts';
import { backoff } from '../runtime/backoff.ts';
import type { Database } from '../sql/database.ts';
import { readChannel } from '../store/channels.ts';
import type { Stream } from './stream.ts';

const PATIENCE = 30 * SECOND;

/** Waits until the records show every event that has been published so far, so that a caller reads its own writes. */
export async function caughtUp(db: Database, stream: Stream): Promise<void> {
  let { row } = await stream.verify();
  const { head, channel } = stream;
  const deadline = performance.now() + PATIENCE;
  for (let polls = 1; row.cursor < head; polls++) {
    if (performance.now() > deadline) {
      throw new Problem('unavailable', `${channel.name} still has ${head - row.cursor} events to process. Try again.`);
    }
    await sleep(backoff(polls, { first: 2, max: 200 }));
    row = await db.read((reader) => readChannel(reader, channel.name));
  }
}
