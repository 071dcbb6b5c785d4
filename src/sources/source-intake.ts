import type { Source } from '../config/sections/sources.ts';
import type { Channel } from '../model/channel.ts';
import { type Event, weightOf } from '../model/event.ts';
import type { StoredRecord } from '../model/record.ts';
import { printable } from '../model/values.ts';
import { groupBy, runsOf } from '../runtime/collections.ts';
import type { Loop } from '../runtime/loop.ts';
import { Mutex } from '../runtime/mutex.ts';
import { type Services, streamNamed } from '../services/services.ts';
import type { Reader, Transaction } from '../sql/database.ts';
import type { ChannelRow } from '../store/channels.ts';
import { checkFence, type Fence } from '../store/owners.ts';
import { loadRecords, type Records } from '../store/records.ts';
import { loadSource, type Position, type SourceState, saveSource, saveUnread } from '../store/sources.ts';
import { whenSettled } from '../subscriber/settled.ts';
import { FieldMaps } from './field-map.ts';
import { SourceAlarms } from './source-alarms.ts';
import type { Reading, Understood } from './source-type.ts';

const APPEND = { count: 2000, bytes: 2 * 1024 * 1024 };

/** A source's way into the hub. It saves a position only after the log has what lies before it, and only as the owner. */
export class SourceIntake {
  readonly maps: FieldMaps;
  /** Held while events go to the log, so that a retry sees all that came before it. */
  readonly turn = new Mutex();
  /** What ended the run, if the store did. */
  failure?: unknown;
  private readonly alarms: SourceAlarms;

  private constructor(
    private readonly hub: Services,
    readonly source: Source,
    private readonly fence: Fence,
    private readonly loop: Loop,
    private state: SourceState,
  ) {
    this.maps = new FieldMaps(source.mappings, state.supplied);
    this.alarms = new SourceAlarms(hub, source.name);
  }

  static async open(hub: Services, source: Source, fence: Fence, loop: Loop): Promise<SourceIntake> {
    return new SourceIntake(hub, source, fence, loop, await hub.db.read((reader) => loadSource(reader, source.name)));
  }

  /** As last saved, by partition or channel. */
  get positions(): SourceState['positions'] {
    return this.state.positions;
  }

  /** Logs the events in order, keeps what is unread, and then saves the positions. An undefined position is forgotten. */
  take(readings: readonly Reading[], moved: Readonly<Record<string, Position | undefined>> = {}): Promise<void> {
    return this.turn.run(async () => {
      const { state } = this;
      const at = this.hub.clock.now();
      const understood = readings.filter((reading) => reading.reason === undefined);
      const unread = readings
        .filter((reading) => reading.reason !== undefined)
        .map((reading, index) => {
          const id = state.lastUnreadId + index + 1;
          return { ...reading, id, at, heads: state.heads, reason: printable(reading.reason) };
        });
      const heads = await this.append(understood);
      const positions = Object.entries({ ...state.positions, ...moved }).filter(([, position]) => position);
      const change: Partial<SourceState> = {
        positions: Object.fromEntries(positions) as SourceState['positions'],
        heads: { ...state.heads, ...heads },
        supplied: this.maps.supplied,
        taken: understood.reduce((count, { events }) => count + events.length, state.taken),
        lastUnreadId: state.lastUnreadId + unread.length,
        lastEventAt: readings.length > 0 ? at : state.lastEventAt,
        fault: undefined,
      };
      await this.save(change, (tx) => saveUnread(tx, this.source.name, unread));
      await this.alarms.fault(undefined);
      await this.alarms.unread(unread);
    });
  }

  /** Shows on every node why the source cannot read. No reason, or the next `take`, clears it. */
  setFault(reason?: string): Promise<void> {
    const fault = reason && printable(reason);
    return this.turn.run(async () => {
      await this.alarms.fault(fault);
      if (fault !== this.state.fault) await this.save({ fault });
    });
  }

  /** The hub's records, once it has processed all that is in the log. */
  async records(channel: Channel, ids: readonly string[]): Promise<ReadonlyMap<string, StoredRecord>> {
    const stream = streamNamed(this.hub, channel.name);
    await stream.verify();
    const { head } = stream;
    const load = async (reader: Reader, { id, cursor }: ChannelRow): Promise<Records | undefined> => {
      this.loop.progress();
      return cursor >= head ? loadRecords(reader, id, ids) : undefined;
    };
    return (await whenSettled(this.hub, stream, Number.POSITIVE_INFINITY, load, this.loop.signal)) as Records;
  }

  /** Gives each channel's last replay ID. The caller holds the turn. */
  async append(readings: readonly Understood[]): Promise<Record<string, number>> {
    const heads: Record<string, number> = {};
    for (const [name, group] of groupBy(readings, ({ channel }) => channel.name)) {
      const events = group.flatMap((reading) => reading.events);
      for (const { items } of runsOf(events, APPEND, (event: Event) => weightOf(event.fields))) {
        heads[name] = (await streamNamed(this.hub, name).append(items)).at(-1) as number;
        this.loop.progress();
      }
    }
    return heads;
  }

  /** The caller holds the turn. */
  async save(change: Partial<SourceState>, also?: (tx: Transaction) => void): Promise<void> {
    const state = { ...this.state, ...change };
    try {
      await this.hub.db.transaction(async (tx) => {
        await checkFence(tx, this.fence);
        saveSource(tx, this.source.name, state);
        also?.(tx);
      });
    } catch (error) {
      // The commit may have gone through, or there is another owner. Either way, what this run remembers is out of date.
      this.failure = error;
      this.loop.stop();
      throw error;
    }
    this.state = state;
  }
}
