import { type ChangeEventHeader, flatFields, replayIdOf, type StreamedEvent } from '../../client/streamed-event.ts';
import type { Feed, OrgChannel } from '../../config/sections/sources/salesforce.ts';
import { toJson } from '../../model/json.ts';
import { isPlainObject } from '../../model/values.ts';
import { groupBy } from '../../runtime/collections.ts';
import { originOf, sourceEvent, Unreadable } from '../source-event.ts';
import type { Reading } from '../source-type.ts';
import { eventIdOf, type RecordChange } from './change.ts';
import { type Entity, isLasting } from './entity.ts';
import { type HubView, readChanges } from './read-changes.ts';

/** An event that stands for changes to records that it does not name. */
interface Sweep {
  readonly entity: Entity;
  readonly eventId: string;
  readonly reason: string;
  /** When the records were changed, if their stamps show it. */
  readonly since?: number;
}

export interface Batch {
  readonly readings: Reading[];
  readonly sweeps: Sweep[];
}

/** The feed that an event is for. Events of objects that the hub does not declare have none. */
function feedOf({ feeds, shared, path }: OrgChannel, { payload, event }: StreamedEvent): Feed | undefined {
  if (!isPlainObject(payload)) throw new Unreadable('The event has no payload.');
  const header = payload.ChangeEventHeader as ChangeEventHeader | undefined;
  const hasIds = Array.isArray(header?.recordIds) && header.recordIds.every((id) => typeof id === 'string');
  if (path.startsWith('/data/') && !(hasIds && header?.recordIds.length)) {
    throw new Unreadable('The event has no ChangeEventHeader with recordIds.');
  }
  if (!shared) return feeds.all[0];
  const name = header?.entityName ?? event?.EventApiName;
  if (typeof name !== 'string') throw new Unreadable('The event does not say what type it is.');
  return feeds.get(name);
}

function sweepOf(entity: Entity, data: StreamedEvent, header: ChangeEventHeader): Sweep | undefined {
  const eventId = eventIdOf(data, entity.name);
  if (header.changeType === 'GAP_OVERFLOW') {
    return { entity, eventId, reason: 'one transaction changed too many', since: header.commitTimestamp };
  }
  const isWildcard = header.recordIds.some((id) => /^\w{3}\*$/.test(id));
  return isWildcard ? { entity, eventId, reason: "a field's type was changed" } : undefined;
}

function platformEvent(hub: HubView, part: string, entity: Entity, data: StreamedEvent): Reading {
  const offset = replayIdOf(data) ?? 0;
  const fields = entity.pick({ ReplayId: String(offset), EventUuid: data.event?.EventUuid, ...flatFields(data) });
  const origin = originOf(hub.source, { part, offset }, entity.map.missing.length > 0 ? { partial: true } : {});
  const event = sourceEvent(entity.channel, { eventId: eventIdOf(data), fields }, origin, hub.now());
  return { channel: entity.channel, events: [event] };
}

/** Reads the events of one channel. It throws only for what may pass, such as an org that does not answer. */
export async function readBatch(
  hub: HubView,
  channel: OrgChannel,
  entityOf: (feed: Feed) => Entity,
  events: readonly unknown[],
): Promise<Batch> {
  const part = channel.path;
  const batch: Batch = { readings: [], sweeps: [] };
  const changes: RecordChange[] = [];
  const described = new Map<Entity, Promise<void>>();

  for (const raw of events) {
    const data = (raw ?? {}) as StreamedEvent;
    const offset = replayIdOf(data) ?? 0;
    try {
      const feed = feedOf(channel, data);
      if (!feed) continue;
      const entity = entityOf(feed);
      if (!described.has(entity)) described.set(entity, entity.describe());
      await described.get(entity);
      const header = data.payload?.ChangeEventHeader;
      const sweep = header && sweepOf(entity, data, header);
      if (sweep) batch.sweeps.push(sweep);
      else if (!header || entity.channel.kind === 'event') {
        batch.readings.push(platformEvent(hub, part, entity, data));
      } else {
        for (const id of header.recordIds) {
          changes.push({
            entity,
            id,
            eventId: eventIdOf(data, id),
            offset,
            header: { ...header, recordIds: [id] },
            data,
          });
        }
      }
    } catch (error) {
      if (!isLasting(error)) throw error;
      batch.readings.push({ part, offset, reason: error.message, body: toJson(raw) });
    }
  }
  for (const [entity, group] of groupBy(changes, (change) => change.entity)) {
    for (const reading of await readChanges(hub, part, entity, group)) batch.readings.push(reading);
  }
  return batch;
}
