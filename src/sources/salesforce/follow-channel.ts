import { HttpClient } from '../../client/http-client.ts';
import { OLDEST, type StreamedEvent } from '../../client/streamed-event.ts';
import { follow, type Step } from '../../client/subscription.ts';
import type { OrgChannel } from '../../config/sections/sources/salesforce.ts';
import type { Position } from '../../store/sources.ts';
import type { Loader } from './loader.ts';
import type { OrgIntake } from './org-intake.ts';
import { readBatch } from './read-batch.ts';

type StepOf<Kind> = Extract<Step, { kind: Kind }>;

/** A position's note is the commit time of its event. */
const committedAt = (position?: Position): number | undefined => Date.parse(position?.note ?? '') || undefined;

/** One subscription of a source. */
export class ChannelFollower {
  private readonly path: string;

  constructor(
    private readonly source: OrgIntake,
    private readonly channel: OrgChannel,
    private readonly loader: Loader,
  ) {
    this.path = channel.path;
  }

  async run(signal: AbortSignal): Promise<void> {
    const { source, path } = this;
    const { org } = source;
    if (!(await source.persist(path, signal, () => this.describe()))) return;
    const http = new HttpClient(org.login.tls);
    try {
      for await (const step of follow({
        http,
        logIn: (rejected) => org.session(rejected),
        apiVersion: org.login.apiVersion,
        channel: path,
        replayId: this.position?.at ?? OLDEST,
        signal,
      })) {
        if (!(await this.take(step, signal))) return;
      }
    } finally {
      await http.close();
    }
  }

  private get position(): Position | undefined {
    return this.source.intake.positions[this.path];
  }

  /** So that a field which the org lacks is reported before the first event. */
  private async describe(): Promise<void> {
    if (this.channel.shared) return;
    for (const feed of this.channel.feeds.all) await this.source.entityOf(feed).describe();
    await this.source.take([]);
  }

  private async take(step: Step, signal: AbortSignal): Promise<boolean> {
    const { source, path } = this;
    if (step.kind === 'events') return source.persist(path, signal, () => this.store(step));
    if (step.kind === 'gap') return source.persist(path, signal, () => this.recover(step));
    if (step.kind === 'subscribed') await source.setFault(path);
    // An org ends sessions and tokens as a matter of course.
    else if (step.failures > 1) await source.setFault(path, source.org.excerpt(step.error.message));
    return true;
  }

  private async store({ events, replayId }: StepOf<'events'>): Promise<void> {
    const { source, path } = this;
    const { readings, sweeps } = await readBatch(source, this.channel, source.entityOf, events);
    for (const { entity, eventId, reason, since } of sweeps) {
      const text = `The org did not name the ${entity.name} records that changed, since ${reason}.`;
      await source.alert(eventId, `${text} The source ${source.source} is reading them again.`);
      await this.loader.start(entity, since);
    }
    const time = new Date(Number((events.at(-1) as StreamedEvent)?.payload?.ChangeEventHeader?.commitTimestamp));
    await source.take(readings, { [path]: { at: replayId, note: time.toJSON() ?? this.position?.note } });
    if (path.startsWith('/data/')) this.loader.streamedTo(time.getTime());
  }

  private async recover({ after, replayId, reason }: StepOf<'gap'>): Promise<void> {
    const { source, path, position } = this;
    // Of a shared channel's objects, the source knows only those that it has met.
    const objects = this.channel.feeds.all
      .map(source.entityOf)
      .filter(({ channel, map }) => channel.kind === 'object' && map.suppliedNames);
    const remedy = objects.length > 0 ? ', and is reading the records again' : '';
    await source.alert(
      `${after} ${position?.note}`,
      `Events of ${path} may be missing: ${reason}. The source ${source.source} goes on from the oldest that is left${remedy}.`,
    );
    for (const entity of objects) await this.loader.start(entity, committedAt(position));
    await source.take([], { [path]: { ...position, at: replayId } });
  }
}
