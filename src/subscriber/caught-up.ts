import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../model/duration.ts';
import { Problem } from '../model/problem.ts';
import { backoff } from '../runtime/backoff.ts';
import type { Database, Reader } from '../sql/database.ts';
import { readChannel } from '../store/channels.ts';
import { listKeys } from '../store/unique-keys.ts';
import { loadIndexedKeys } from '../unicity/key-indexes.ts';
import { keysOf } from '../unicity/key-value.ts';
import type { Stream } from './stream.ts';

const PATIENCE = 30 * SECOND;

/** Waits until the records and their keys show every event published so far, so that a caller reads its own writes. */
export async function caughtUp(db: Database, stream: Stream, signal?: AbortSignal): Promise<void> {
  const { id } = (await stream.verify()).row;
  const { head, channel } = stream;
  const unfinished = async (reader: Reader): Promise<string | undefined> => {
    const [{ cursor }, rows, keys] = await Promise.all([
      readChannel(reader, channel.name),
      listKeys(reader, id),
      loadIndexedKeys(reader, channel, id),
    ]);
    if (keys.length < keysOf(channel).length || rows.some((row) => row.builtTo !== null)) return 'a key to build';
    return cursor < head ? `${head - cursor} events to process` : undefined;
  };
  const deadline = performance.now() + PATIENCE;
  for (let polls = 1, work = await db.read(unfinished); work; work = await db.read(unfinished)) {
    if (performance.now() > deadline) throw new Problem('unavailable', `${channel.name} still has ${work}. Try again.`);
    await sleep(backoff(polls++, { first: 2, max: 200 }), undefined, { signal });
  }
}
