import { Problem } from '../../model/problem.ts';
import { groupBy } from '../../runtime/collections.ts';
import type { Services } from '../../services/services.ts';
import { type SharedRun, sharedFloor, sharedHead, sharedRunsAfter } from '../../store/shared-channel.ts';
import type { AcceptedEvent } from '../../subscriber/accepted-events.ts';
import { ChannelReader } from './channel-reader.ts';
import { type FeedSource, READ } from './feed-source.ts';
import { type Item, Page } from './page.ts';

export const SHARED_CHANNEL = '/data/ChangeEvents';

const RUNS_A_READ = 1000;

interface Found {
  readonly replayId: number;
  readonly channel: string;
  readonly reader: ChannelReader;
  readonly accepted: AcceptedEvent;
}

/** The parts of the runs whose shared IDs are above `after` and up to `upTo`. */
function cut(runs: readonly SharedRun[], after: number, upTo: number): SharedRun[] {
  return runs
    .map((run) => ({
      ...run,
      first: Math.max(run.first, after + 1 - run.shift),
      last: Math.min(run.last, upTo - run.shift),
    }))
    .filter(({ first, last }) => first <= last);
}

/** Reads the runs of one object at once. `upTo` is the shared ID at which the limit of bytes stopped that, if it did. */
async function readRuns(
  reader: ChannelReader,
  runs: readonly SharedRun[],
  bytes: number,
): Promise<{ found: Found[]; upTo: number }> {
  const { first, channel } = runs[0] as SharedRun;
  const count = runs.reduce((sum, run) => sum + run.last - run.first + 1, 0);
  const { events, position } = await reader.read(first - 1, { events: count, bytes });
  let index = 0;
  const found = events.map((accepted) => {
    while ((runs[index] as SharedRun).last < accepted.replayId) index++;
    return { replayId: accepted.replayId + (runs[index] as SharedRun).shift, channel, reader, accepted };
  });
  const unfinished = runs.find(({ last }) => last > position);
  const upTo = unfinished ? Math.max(position, unfinished.first - 1) + unfinished.shift : Number.POSITIVE_INFINITY;
  return { found, upTo };
}

function* itemsOf(found: readonly Found[]): Generator<Item> {
  for (const { replayId, channel, reader, accepted } of found) {
    yield { replayId, channel, message: reader.write(accepted, replayId) };
  }
}

/** The changes to every object, in the order in which they were processed. */
export function sharedSource(hub: Services): FeedSource {
  const { db } = hub;
  const channels = hub.config.channels.all.filter(({ kind }) => kind === 'object');
  const readers = new Map(channels.map((channel) => [channel.name, new ChannelReader(hub, channel, SHARED_CHANNEL)]));
  return {
    readers: [...readers.values()],
    async range() {
      const [oldest, newest] = await db.read((store) => Promise.all([sharedFloor(store), sharedHead(store)]));
      return { oldest, newest };
    },
    latest: () => db.read(sharedHead),
    async read(after) {
      const [latest, runs] = await db.read((store) =>
        Promise.all([sharedHead(store), sharedRunsAfter(store, after, RUNS_A_READ)]),
      );
      const [oldest, newest] = [runs[0], runs.at(-1)];
      if (!oldest || !newest) return { page: new Page(after, Math.max(after, latest), []), latest };
      if (oldest.first + oldest.shift > after + 1) {
        // Above the floor, this is the gap that a restore leaves.
        if (after >= (await db.read(sharedFloor)))
          return { page: new Page(after, oldest.first + oldest.shift - 1, []), latest };
        throw new Problem('replay-id-expired', `Replay ID ${after} of ${SHARED_CHANNEL} is past retention.`);
      }

      const wanted = Math.min(newest.last + newest.shift, after + READ.events);
      const byObject = groupBy(cut(runs, after, wanted), ({ channel }) => channel);
      const reads = await Promise.all(
        [...byObject].flatMap(([name, own]) => {
          // An object that has left the config has no reader.
          const reader = readers.get(name);
          return reader ? [readRuns(reader, own, Math.ceil(READ.bytes / byObject.size))] : [];
        }),
      );
      const upTo = Math.min(wanted, ...reads.map((read) => read.upTo));
      const found = reads.flatMap((read) => read.found).filter(({ replayId }) => replayId <= upTo);
      return { page: new Page(after, upTo, itemsOf(found.sort((a, b) => a.replayId - b.replayId))), latest };
    },
  };
}
