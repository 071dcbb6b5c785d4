import type { Channel } from '../../model/channel.ts';
import { SECOND } from '../../model/duration.ts';
import { unique } from '../../runtime/collections.ts';
import { type Services, streamNamed } from '../../services/services.ts';
import type { Reader } from '../../sql/database.ts';
import { readChannel } from '../../store/channels.ts';
import { type Found, RECORD_RUN, recordsByIds, recordsInOrder } from '../../store/record-runs.ts';
import { listKeys } from '../../store/unique-keys.ts';
import { whenSettled } from '../../subscriber/settled.ts';
import type { Stream } from '../../subscriber/stream.ts';
import { holderIds } from '../../unicity/holders.ts';
import { definitionOf, type IndexedKey, type Key, keyValue } from '../../unicity/key-value.ts';

/** How long a read waits for changes that were published before it. */
const PATIENCE = 2 * SECOND;

/** What was last seen of each channel's row, which spares most reads a look at it. */
const progress = new WeakMap<Stream, { readonly id: number; readonly cursor: number }>();

/** The key with its index, if that is whole. */
export async function builtIndex(reader: Reader, channel: number, key: Key): Promise<IndexedKey | undefined> {
  const row = (await listKeys(reader, channel)).find(({ name }) => name === key.name);
  return row?.definition === definitionOf(key) && row.builtTo === null ? { ...key, id: row.id } : undefined;
}

async function* live(runs: AsyncIterable<Found[]>): AsyncGenerator<Found[]> {
  for await (const run of runs) yield run.filter(({ record }) => !record.deleted);
}

/** Reads an object's live records, in runs of bounded size. */
export class RecordReader {
  private constructor(
    private readonly hub: Services,
    private readonly channel: Channel,
    private readonly id: number,
  ) {}

  /** Lets the subscriber apply what this node has taken so far, unless it is far behind. */
  static async open(hub: Services, channel: Channel): Promise<RecordReader> {
    const stream = streamNamed(hub, channel.name);
    const { head } = stream;
    let row = progress.get(stream);
    if (!row || row.cursor < head) {
      row = await whenSettled(hub, stream, PATIENCE, async (_, seen) => (seen.cursor >= head ? seen : undefined));
      row ??= await hub.db.read((reader) => readChannel(reader, channel.name));
      progress.set(stream, row);
    }
    return new RecordReader(hub, channel, row.id);
  }

  /** In the order given. */
  byIds(ids: readonly string[]): AsyncGenerator<Found[]> {
    return live(recordsByIds(this.hub.db, this.id, ids));
  }

  /** In the order of their IDs, from the first that is above `after`. */
  scan(after = ''): AsyncGenerator<Found[]> {
    return live(recordsInOrder(this.hub.db, this.id, after));
  }

  /** The records that have any of the values, which are as `keyValue` gives them. It scans while the index is being built. */
  async *byKey(key: Key, values: readonly string[]): AsyncGenerator<Found[]> {
    const wanted = new Set<string | undefined>(values);
    const index = await this.hub.db.read((reader) => builtIndex(reader, this.id, key));
    for await (const run of index ? this.byIndex(index, unique(values)) : this.scan()) {
      yield run.filter(({ record }) => wanted.has(keyValue(key, record)));
    }
  }

  private async *byIndex(index: IndexedKey, values: readonly string[]): AsyncGenerator<Found[]> {
    for await (const ids of holderIds(this.hub.db, this.channel.name, index, values, RECORD_RUN.count))
      yield* this.byIds(ids);
  }
}
