import { SECOND } from '../model/duration.ts';
import { Problem } from '../model/problem.ts';
import type { Database, Reader } from '../sql/database.ts';
import type { ChannelRow } from '../store/channels.ts';
import { listKeys } from '../store/unique-keys.ts';
import { loadIndexedKeys } from '../unicity/key-indexes.ts';
import { keysOf } from '../unicity/key-value.ts';
import { whenSettled } from './settled.ts';
import type { Stream } from './stream.ts';

const PATIENCE = 30 * SECOND;

/** Waits until the records and their keys show every event published so far, so that a caller reads its own writes. */
export async function caughtUp(db: Database, stream: Stream, signal?: AbortSignal): Promise<void> {
  await stream.verify();
  const { head, channel } = stream;
  let work = '';
  const isDone = async (reader: Reader, { id, cursor }: ChannelRow): Promise<true | undefined> => {
    const [rows, keys] = await Promise.all([listKeys(reader, id), loadIndexedKeys(reader, channel, id)]);
    const isBuilding = keys.length < keysOf(channel).length || rows.some((row) => row.builtTo !== null);
    work = isBuilding ? 'a key to build' : `${head - cursor} events to process`;
    return (!isBuilding && cursor >= head) || undefined;
  };
  if (await whenSettled({ db, clock: performance }, stream, PATIENCE, isDone, signal)) return;
  throw new Problem('unavailable', `${channel.name} still has ${work}. Try again.`);
}
