import { MINUTE, SECOND } from '../../model/duration.ts';
import { Loop } from '../../runtime/loop.ts';
import { type Load, rowsPart, rowsPosition } from '../../store/org-loads.ts';
import type { Entity } from './entity.ts';
import type { OrgIntake } from './org-intake.ts';
import { readRows } from './read-rows.ts';

/** A stream that has been silent this long has no backlog. */
const QUIET = SECOND;

/** Works through the source's loads, a page at a time between the streamed events. A restart goes on from its page. */
export class Loader {
  private readonly waiting = new Map<Entity, Loop>();
  private stream = { heardAt: performance.now(), committedAt: 0 };

  constructor(private readonly source: OrgIntake) {}

  /** The caller holds the turn. */
  async start(entity: Entity, since?: number): Promise<void> {
    await this.source.startLoad(entity, since);
    if (since !== undefined) this.streamedTo(0);
    this.waiting.get(entity)?.wake();
  }

  streamedTo(committedAt: number): void {
    this.stream = { heardAt: performance.now(), committedAt };
  }

  /** Does one object's loads until the signal aborts. */
  async run(entity: Entity, signal: AbortSignal): Promise<void> {
    const waiting = new Loop();
    this.waiting.set(entity, waiting);
    signal.addEventListener('abort', waiting.wake);
    while (!signal.aborted) {
      const { load } = this.source.rows(entity);
      if (!load || load.done) await waiting.idle(MINUTE);
      else if (this.streamIsBehind(load)) await waiting.idle(QUIET / 4);
      else await this.source.persist(rowsPart(entity.channel.name), signal, () => this.readPage(entity));
    }
  }

  /** Older events that came after a page would take its records backwards for a while. */
  private streamIsBehind({ startedAt }: Load): boolean {
    const { heardAt, committedAt } = this.stream;
    return performance.now() - heardAt < QUIET && !(committedAt >= startedAt);
  }

  private async readPage(entity: Entity): Promise<void> {
    const { source } = this;
    const load = source.rows(entity).load as Load;
    const { rows, readUntil } = await entity.page(load.after, load.since);
    const last = rows.at(-1)?.Id;
    if (last !== undefined && last === load.after) throw new Error(`The org gives the rows up to ${last} again.`);
    if (last !== undefined) await source.noteRead(entity, readUntil);
    const state = source.rows(entity);
    const readings = await readRows(source, entity, rows, { first: state.count + 1, since: load.since });
    const next: Load = last === undefined ? { ...load, done: true } : { ...load, after: last };
    await source.take(
      readings,
      rowsPosition(entity.channel.name, { ...state, count: state.count + rows.length, load: next }),
    );
  }
}
