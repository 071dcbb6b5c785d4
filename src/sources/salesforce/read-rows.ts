import type { Event } from '../../model/event.ts';
import { toJson } from '../../model/json.ts';
import type { RecordState } from '../../model/record.ts';
import { rowsPart } from '../../store/org-loads.ts';
import { originOf, readingOf, sourceEvent } from '../source-event.ts';
import type { Reading } from '../source-type.ts';
import { type Entity, isStampedSince, type Row } from './entity.ts';
import type { HubView } from './read-changes.ts';

/** A row that the hub does not know is an old one, unless it was changed while events went missing. */
function changeFor(row: Row, known: RecordState | undefined, since?: number): Event['change'] | undefined {
  if (row.IsDeleted === true) return known && !known.deleted ? 'delete' : undefined;
  if (known || !isStampedSince(row.SystemModstamp, since)) return 'snapshot';
  return isStampedSince(row.CreatedDate, since) ? 'upsert' : 'update';
}

/** Turns rows into snapshots. One that differs from the hub's record is a missed change. */
export async function readRows(
  hub: Pick<HubView, 'source' | 'now' | 'records'>,
  entity: Entity,
  rows: readonly Row[],
  { first, since }: { first: number; since?: number },
): Promise<Reading[]> {
  const { channel } = entity;
  const records = await hub.records(
    entity,
    rows.map(({ Id }) => Id),
  );
  const lacksFields = entity.map.missing.length > 0;
  return rows.map((row, index) => {
    const place = { part: rowsPart(channel.name), offset: first + index };
    const known = records.get(row.Id);
    const change = changeFor(row, known, since);
    // What others have put in the fields that the org does not supply must stay.
    const partial = lacksFields || (known && !known.deleted && Object.keys(entity.unasked).length > 0);
    const origin = originOf(hub.source, place, { reconciles: true, ...(partial && { partial: true }) });
    const input = {
      change,
      id: row.Id,
      fields: entity.valuesOf(row),
      previous: change === 'update' ? entity.unasked : undefined,
    };
    return readingOf(
      place,
      () => toJson(row),
      () => ({ channel, events: change ? [sourceEvent(channel, input, origin, hub.now())] : [] }),
    );
  });
}
