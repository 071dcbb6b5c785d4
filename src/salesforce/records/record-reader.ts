import type { Channel } from '../../model/channel.ts';
import { SECOND } from '../../model/duration.ts';
import type { StoredRecord } from '../../model/record.ts';
import { runsOf, unique } from '../../runtime/collections.ts';
import { type Services, streamNamed } from '../../services/services.ts';
import type { Reader } from '../../sql/database.ts';
import { readChannel } from '../../store/channels.ts';
import { type SizedRecord, sizedRecords, sizedRecordsAfter } from '../../store/record-search.ts';
import { loadRecords } from '../../store/records.ts';
import { listKeys } from '../../store/unique-keys.ts';
import { whenSettled } from '../../subscriber/settled.ts';
import type { Stream } from '../../subscriber/stream.ts';
import { holderIds } from '../../unicity/holders.ts';
import { definitionOf, type IndexedKey, type Key, keyValue } from '../../unicity/key-value.ts';

export interface Found {
  readonly id: string;
  readonly record: StoredRecord;
}

const RUN = { count: 1000, bytes: 8 * 1024 * 1024 };
/** How long a read waits for changes that were published before it. */
const PATIENCE = 2 * SECOND;

/** What was last seen of each channel's row, which spares most reads a look at it. */
const progress = new WeakMap<Stream, { readonly id: number; readonly cursor: number }>();

/** The key with its index, if that is whole. */
export async function builtIndex(reader: Reader, channel: number, key: Key): Promise<IndexedKey | undefined> {
  const row = (await listKeys(reader, channel)).find(({ name }) => name === key.name);
  return row?.definition === definitionOf(key) && row.builtTo === null ? { ...key, id: row.id } : undefined;
}

/** Reads an object's live records in runs of bounded size. Each run is its own snapshot, so a long read holds up no one. */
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
  async *byIds(ids: readonly string[]): AsyncGenerator<Found[]> {
    for (let start = 0; start < ids.length; start += RUN.count) {
      const wanted = ids.slice(start, start + RUN.count);
      const rows = await this.hub.db.read((reader) => sizedRecords(reader, this.id, unique(wanted)));
      const byId = new Map(rows.map((row) => [row.id, row]));
      yield* this.withBodies(wanted.flatMap((id) => byId.get(id) ?? []));
    }
  }

  /** In the order of their IDs. The first runs are short, for a query that wants only a few. */
  async *scan(): AsyncGenerator<Found[]> {
    for (let after: string | undefined = '', count = 50; after !== undefined; count = Math.min(4 * count, RUN.count)) {
      const start: string = after;
      const rows = await this.hub.db.read((reader) => sizedRecordsAfter(reader, this.id, start, count));
      yield* this.withBodies(rows);
      after = rows[count - 1]?.id;
    }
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
    for await (const ids of holderIds(this.hub.db, this.channel.name, index, values, RUN.count)) yield* this.byIds(ids);
  }

  private async *withBodies(rows: readonly SizedRecord[]): AsyncGenerator<Found[]> {
    for (const { items } of runsOf(rows, RUN, ({ bytes }) => bytes)) {
      const large = unique(items.filter(({ body }) => body === null).map(({ id }) => id));
      const loaded =
        large.length > 0 ? await this.hub.db.read((reader) => loadRecords(reader, this.id, large)) : undefined;
      yield items
        .map(({ id, body }): Found => ({ id, record: body === null ? loaded?.get(id) : JSON.parse(body) }))
        .filter(({ record }) => !record.deleted);
    }
  }
}
