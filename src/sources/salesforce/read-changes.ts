import type { Event } from '../../model/event.ts';
import { toJson } from '../../model/json.ts';
import type { RecordState } from '../../model/record.ts';
import { unique } from '../../runtime/collections.ts';
import { transitionOf } from '../../subscriber/transitions.ts';
import { originOf, readingOf, sourceEvent, Unreadable } from '../source-event.ts';
import type { Reading } from '../source-type.ts';
import { effectOf, type RecordChange } from './change.ts';
import { type Entity, isLasting, type Row } from './entity.ts';

/** What reading changes needs of the hub. */
export interface HubView {
  readonly source: string;
  now(): number;
  /** The records, once the hub has processed its log. */
  records(entity: Entity, ids: readonly string[]): Promise<ReadonlyMap<string, RecordState>>;
  /** Those of the event IDs that the hub has processed. */
  seen(entity: Entity, eventIds: readonly string[]): Promise<ReadonlySet<string>>;
  /** By the org's clock, when its rows were last read. */
  readUntil(entity: Entity): number;
  /** Must be durable before the log has anything that was read. */
  noteRead(entity: Entity, readUntil: number): Promise<void>;
}

function eventsOf(
  hub: HubView,
  part: string,
  change: RecordChange,
  known: RecordState | undefined,
  row: () => Row | undefined,
): Event[] {
  const { entity, id, eventId, header, offset } = change;
  const effect = effectOf(change, { known, row });
  if (!effect) return [];
  // A gap's update gives every field, changed or not.
  const exact = effect.change === 'upsert' || header.changeType === 'UPDATE';
  const origin = originOf(
    hub.source,
    { part, offset },
    {
      header,
      ...(exact && Number(header.commitTimestamp) <= hub.readUntil(entity) && { overtaken: true }),
      ...(effect.change === 'upsert' && entity.map.missing.length > 0 && { partial: true }),
    },
  );
  return [sourceEvent(entity.channel, { ...effect, id, eventId }, origin, hub.now())];
}

function bodyOf({ data, header }: RecordChange): string {
  return toJson({ ...data, payload: { ...data.payload, ChangeEventHeader: header } });
}

/** Turns one object's changes, in order, into events. It fetches what they lack, in bulk. */
export async function readChanges(
  hub: HubView,
  part: string,
  entity: Entity,
  all: readonly RecordChange[],
): Promise<Reading[]> {
  const stored = await hub.records(entity, unique(all.map(({ id }) => id)));
  // What a change becomes depends on the record and on the org, so a second reading could differ from the first, which
  // has left a record.
  const doubtful = all.filter(({ id }) => stored.has(id)).map(({ eventId }) => eventId);
  const seen = await hub.seen(entity, doubtful);
  const changes = all.filter(({ eventId }) => !seen.has(eventId));

  const pass = (rowOf: (id: string) => Row | undefined): Reading[] => {
    const known = new Map(stored);
    return changes.map((change) =>
      readingOf(
        { part, offset: change.offset },
        () => bodyOf(change),
        () => {
          const { id } = change;
          const events = eventsOf(hub, part, change, known.get(id), () => rowOf(id));
          for (const event of events) known.set(id, transitionOf(known.get(id), event).after);
          return { channel: entity.channel, events };
        },
      ),
    );
  };

  const wanted = new Set<string>();
  const readings = pass((id) => void wanted.add(id));
  if (wanted.size === 0) return readings;

  try {
    const { rows, readUntil } = await entity.fetch([...wanted]);
    await hub.noteRead(entity, readUntil);
    const byId = new Map(rows.map((row) => [row.Id, row]));
    return pass((id) => byId.get(id));
  } catch (error) {
    if (!isLasting(error)) throw error;
    return pass((id) => {
      throw new Unreadable(`${id} could not be fetched. ${error.message}`);
    });
  }
}
