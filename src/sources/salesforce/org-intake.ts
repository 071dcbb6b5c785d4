import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { raiseAlert } from '../../alerts/raise.ts';
import type { Feed, SalesforceSource } from '../../config/sections/sources/salesforce.ts';
import { SECOND } from '../../model/duration.ts';
import type { Event } from '../../model/event.ts';
import { messageOf } from '../../model/problem.ts';
import type { RecordState } from '../../model/record.ts';
import { digestCharacters } from '../../model/salesforce-id.ts';
import { printable } from '../../model/values.ts';
import { Org } from '../../org/org.ts';
import { backoff } from '../../runtime/backoff.ts';
import { unique } from '../../runtime/collections.ts';
import { Mutex } from '../../runtime/mutex.ts';
import type { Services } from '../../services/services.ts';
import { readChannel } from '../../store/channels.ts';
import { type RowsState, rowsPosition, rowsState } from '../../store/org-loads.ts';
import { loadSightings } from '../../store/seen-events.ts';
import type { Position } from '../../store/sources.ts';
import { eventIdHash, Repeats } from '../../subscriber/repeats.ts';
import type { SourceIntake } from '../source-intake.ts';
import type { Reading } from '../source-type.ts';
import { Entity } from './entity.ts';
import type { HubView } from './read-changes.ts';

/** Each try may spend one of the org's API calls for the day. */
const RETRY = { first: 200, max: 60 * SECOND };

/** What a source's subscriptions and its loads share. */
export class OrgIntake implements HubView {
  readonly source: string;
  readonly org: Org;
  readonly entities = new Map<string, Entity>();
  /** Held from reading the hub's records or the org's rows until the log has the result, so that none goes stale. */
  readonly turn = new Mutex();
  private readonly faults = new Map<string, string>();

  constructor(
    settings: SalesforceSource,
    readonly intake: SourceIntake,
    readonly hub: Services,
  ) {
    this.source = settings.name;
    this.org = new Org(settings.login);
    for (const feed of settings.channels.flatMap(({ feeds }) => feeds.all)) {
      this.entities.set(feed.name, new Entity(this.org, feed, intake.maps.of(feed.mapping.channel)));
    }
  }

  readonly entityOf = (feed: Feed): Entity => this.entities.get(feed.name) as Entity;

  now(): number {
    return this.hub.clock.now();
  }

  records({ channel }: Entity, ids: readonly string[]): Promise<ReadonlyMap<string, RecordState>> {
    return this.intake.records(channel, ids);
  }

  async seen({ channel }: Entity, eventIds: readonly string[]): Promise<ReadonlySet<string>> {
    if (eventIds.length === 0) return new Set();
    const probes = unique(eventIds).map((eventId) => ({ eventId, fields: {} }) as Event);
    const hashes = probes.map(eventIdHash);
    const sightings = await this.hub.db.read(async (db) =>
      loadSightings(db, await readChannel(db, channel.name), hashes),
    );
    if (sightings.length === 0) return new Set();
    const repeats = new Repeats(sightings);
    return new Set(probes.filter((probe) => repeats.check(probe, 0) !== 'new').map(({ eventId }) => eventId));
  }

  rows({ channel }: Entity): RowsState {
    return rowsState(this.intake.positions, channel.name);
  }

  readUntil(entity: Entity): number {
    return this.rows(entity).readUntil ?? 0;
  }

  async noteRead(entity: Entity, readUntil: number): Promise<void> {
    if (readUntil <= this.readUntil(entity)) return;
    await this.take([], rowsPosition(entity.channel.name, { ...this.rows(entity), readUntil }));
  }

  /** Begins a load, which also covers any that is under way. The caller holds the turn. */
  startLoad(entity: Entity, since?: number): Promise<void> {
    const { load: last, readUntil } = this.rows(entity);
    const earlier = last && !last.done ? last.since : since;
    const load = {
      id: randomUUID(),
      startedAt: this.now(),
      since: since === undefined || earlier === undefined ? undefined : Math.min(since, earlier),
    };
    return this.take([], rowsPosition(entity.channel.name, { count: 0, load, readUntil }));
  }

  async take(readings: readonly Reading[], moved?: Record<string, Position>): Promise<void> {
    await this.intake.take(readings, moved);
    // Taking events clears the source's fault, which may be another channel's.
    if (this.faults.size > 0) await this.intake.turn.run(() => this.intake.save({ fault: this.fault }));
  }

  /** Under the same `key`, it is raised once. */
  alert(key: string, text: string): Promise<void> {
    const eventId = digestCharacters(`${this.source} ${key} ${text}`, 32);
    return raiseAlert(this.hub, { kind: 'source-gap', subject: this.source, text }, eventId);
  }

  /** Shows in status why one part of the source cannot go on. No reason clears it. */
  setFault(part: string, reason?: string): Promise<void> {
    if (reason) this.faults.set(part, printable(`${part}: ${reason}`));
    else this.faults.delete(part);
    return this.intake.setFault(this.fault);
  }

  /** Does a task in its turn, again and again until it succeeds. Gives false if the signal came first. */
  async persist(part: string, signal: AbortSignal, task: () => Promise<void>): Promise<boolean> {
    for (let failures = 1; !signal.aborted; failures++) {
      try {
        await this.turn.run(task);
        if (failures > 1) await this.setFault(part);
        return true;
      } catch (error) {
        if (signal.aborted) break;
        await this.setFault(part, messageOf(error));
        await setTimeout(backoff(failures, RETRY), undefined, { signal }).catch(() => {});
      }
    }
    return false;
  }

  private get fault(): string | undefined {
    return [...this.faults.values()].join(' ') || undefined;
  }
}
