import { OffsetOutOfRange } from '../log/event-log.ts';
import type { Channel } from '../model/channel.ts';
import { hash52 } from '../model/hash.ts';
import { quoted } from '../model/table-name.ts';
import { unique } from '../runtime/collections.ts';
import { streamNamed } from '../services/services.ts';
import { type ChannelRow, readChannel } from '../store/channels.ts';
import { type Found, recordsByIds, recordsInOrder } from '../store/record-runs.ts';
import { readTask, saveTask, TASKS } from '../store/warehouse.ts';
import { changesFor, type Layout } from '../warehouse/layout.ts';
import { OWN } from '../warehouse/row-values.ts';
import { type Stage, stageFor } from '../warehouse/stage.ts';
import { findTable } from '../warehouse/table.ts';
import { query, queryNumber, type Session } from '../warehouse/warehouse.ts';
import { mirrorLayout, recordRow } from './record-rows.ts';
import type { Round } from './round.ts';

/** How far an object's table has come. It is saved only after the rows that it speaks of are merged. */
export interface MirrorState {
  /** Stands for the warehouse and the table's layout. */
  shape: number;
  /** A row's version is this plus its record's replay ID. It rises when the table has rows from another store. */
  base: number;
  /** The highest version that was merged. */
  highest: number;
  /** The replay ID up to which events are in the table, once the load has ended. */
  cursor: number;
  /** During a full load, the ID of the last record in it. */
  loadedTo: string | null;
}

const PAGE = { events: 2000, bytes: 2 * 1024 * 1024 };

export function shapeOf(place: string, channel: Channel): number {
  return hash52(JSON.stringify([place, mirrorLayout(channel)]));
}

async function highestVersion(session: Session, { name }: Layout): Promise<number> {
  if (!(await findTable(session, name))) return 0;
  const version = quoted(OWN.version);
  return queryNumber(session, `SELECT MAX(${version}) FROM ${quoted(name)} WHERE ${version} < ${2 ** 52}`);
}

/** Brings one object's table up to the subscriber's cursor. */
export class ObjectMirror {
  private readonly task: string;
  private readonly layout: Layout;
  private state!: MirrorState;
  private stage!: Stage;

  constructor(
    private readonly round: Round,
    private readonly channel: Channel,
  ) {
    this.task = TASKS.mirrorOf(channel.name);
    this.layout = mirrorLayout(channel);
  }

  async sync(): Promise<void> {
    const { round, layout } = this;
    const { body: saved, asked, answered, error } = await round.hub.db.read((r) => readTask<MirrorState>(r, this.task));
    const shape = shapeOf(round.place, this.channel);
    const valid = saved?.shape === shape && asked === answered;
    const quiet = valid && !error && !round.thorough && saved.loadedTo === null;
    if (quiet && saved.cursor === (await this.channelRow()).cursor) return;

    const session = await round.session();
    const changes = await changesFor(session, layout);
    // Read before the cursor, so that nothing that this store has written can seem to be ahead of it.
    const highest = await highestVersion(session, layout);
    const row = await this.channelRow();
    const base = saved && highest <= saved.base + row.cursor ? saved.base : highest;
    const intact = valid && changes.length === 0 && base === saved.base && highest >= saved.highest;
    this.state = intact ? saved : { shape, base, highest: 0, cursor: row.cursor, loadedTo: '' };
    // The need for a load is saved before the changes that would hide it.
    if (!intact) await round.write((tx) => saveTask(tx, this.task, { body: this.state, answered: asked }));
    for (const change of changes) await session.writing(() => query(session, change));

    this.stage = stageFor(session, layout);
    await this.load(row);
    if (!(await this.follow(row))) {
      Object.assign(this.state, { cursor: row.cursor, loadedTo: '' });
      await this.load(row);
    }
    await this.merge();
  }

  private channelRow(): Promise<ChannelRow> {
    return this.round.hub.db.read((reader) => readChannel(reader, this.channel.name));
  }

  private async load({ id }: ChannelRow): Promise<void> {
    if (this.state.loadedTo === null) return;
    for await (const records of recordsInOrder(this.round.hub.db, id, this.state.loadedTo)) {
      this.state.loadedTo = (records.at(-1) as Found).id;
      await this.add(records);
    }
    this.state.loadedTo = null;
  }

  /** Adds the records that events have touched since the mirror's cursor. Says whether the log still had them all. */
  private async follow({ id, cursor: end }: ChannelRow): Promise<boolean> {
    if (this.state.cursor === end) return true;
    const { hub } = this.round;
    const stream = streamNamed(hub, this.channel.name);
    const { row, bounds } = await stream.verify();
    if (this.state.cursor < row.base + bounds.start || this.state.cursor > end) return false;
    while (this.state.cursor < end) {
      const from = this.state.cursor;
      const entries = await stream.read(from, { ...PAGE, events: Math.min(PAGE.events, end - from) }).catch((error) => {
        if (error instanceof OffsetOutOfRange) return [];
        throw error;
      });
      const last = entries.at(-1)?.replayId;
      if (last === undefined) return false;
      const to = Math.min(last, end);
      for await (const records of recordsByIds(hub.db, id, unique(entries.map(({ event }) => event.id)))) {
        // A record goes with its last event, unless that is beyond this round, as a busy record's always may be.
        await this.add(
          records.filter(({ record: { replayId } }) => replayId > from && (replayId <= to || replayId > end)),
        );
      }
      this.state.cursor = to;
      this.round.loop.progress();
    }
    return true;
  }

  private async add(records: readonly Found[]): Promise<void> {
    const { state, round } = this;
    round.loop.signal.throwIfAborted();
    round.loop.progress();
    const rows = records.map(({ id, record }) => {
      state.highest = Math.max(state.highest, state.base + record.replayId);
      return recordRow(this.channel, id, record, state.base + record.replayId);
    });
    await this.stage.add(rows);
    if (this.stage.full) await this.merge();
  }

  private async merge(): Promise<void> {
    await this.stage.mergeInto(this.layout);
    await this.round.write((tx) => saveTask(tx, this.task, { body: this.state, ranAt: this.round.hub.clock.now() }));
  }
}
