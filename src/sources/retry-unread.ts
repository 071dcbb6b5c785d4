import { OffsetOutOfRange } from '../log/event-log.ts';
import type { Channel } from '../model/channel.ts';
import type { Event } from '../model/event.ts';
import { messageOf } from '../model/problem.ts';
import { type StoredRecord, unknownAmong } from '../model/record.ts';
import { printable } from '../model/values.ts';
import { groupBy, unique } from '../runtime/collections.ts';
import { type Services, streamNamed } from '../services/services.ts';
import { failRetry, listUnread, removeUnread, type UnreadEvent } from '../store/sources.ts';
import type { Stream } from '../subscriber/stream.ts';
import { placeOf, publisherOf } from './source-event.ts';
import type { SourceIntake } from './source-intake.ts';
import type { SourceReader, Understood } from './source-type.ts';

const PAGE = 100;

/** Whether the record's last change may be newer than the kept event. In doubt, it is. */
async function hasMovedOn(stream: Stream, record: StoredRecord, source: string, kept: UnreadEvent): Promise<boolean> {
  const [last] = await stream.read(record.replayId - 1, { events: 1, bytes: 1 }).catch((error) => {
    if (error instanceof OffsetOutOfRange) return [];
    throw error;
  });
  if (!last) return record.replayId > (kept.heads[stream.channel.name] ?? 0);
  const { origin, time } = last.event;
  if (origin.by !== publisherOf(source)) return time >= kept.at;
  const { part, offset } = placeOf(origin);
  return !(part === kept.part && offset < kept.offset);
}

/** A field that is still unknown has not changed since the kept event, so its value there is the latest. */
function fillingIn(channel: Channel, record: StoredRecord, event: Event): Event[] {
  const { by, partial } = event.origin;
  const whole = !partial && ['create', 'upsert', 'snapshot'].includes(event.change);
  const given = whole ? channel.fields.all.map(({ name }) => name) : Object.keys(event.fields);
  const unknown = record.deleted ? [] : unknownAmong(record, given);
  if (unknown.length === 0) return [];
  const fields = Object.fromEntries(unknown.map((name) => [name, event.fields[name] ?? null]));
  // It has no position, since the record's last change is still a later one.
  const origin = { by, partial: true } as const;
  return [{ v: 1, eventId: event.eventId, id: event.id, change: 'snapshot', fields, time: event.time, origin }];
}

/** Reads again the events that an admin has asked for, oldest first. Gives whether there were any. */
export async function retryUnread(hub: Services, intake: SourceIntake, reader: SourceReader): Promise<boolean> {
  const source = intake.source.name;
  const page = await hub.db.read((db) => listUnread(db, { source, retrying: true }, 0, PAGE));
  if (page.length === 0) return false;

  const failures = new Map<number, string>();
  const read: (Understood & { kept: UnreadEvent })[] = [];
  for (const kept of page) {
    const reading = await reader.reread(kept).catch((error) => ({ reason: messageOf(error) }));
    if (reading.reason === undefined) read.push({ ...reading, kept });
    else failures.set(kept.id, reading.reason);
  }

  await intake.turn.run(async () => {
    for (const [name, group] of groupBy(read, ({ channel }) => channel.name)) {
      const stream = streamNamed(hub, name);
      const ids = unique(group.flatMap(({ events }) => events.map(({ id }) => id)));
      const records = await intake.records(stream.channel, ids);
      const current: Understood[] = [];
      for (const { channel, events, kept } of group) {
        const fresh: Event[] = [];
        for (const event of events) {
          const record = records.get(event.id);
          if (!record || !(await hasMovedOn(stream, record, source, kept))) fresh.push(event);
          else {
            fresh.push(...fillingIn(channel, record, event));
            const advice = 'Publish what is still wanted of it, if anything, and discard it.';
            failures.set(kept.id, `${name} ${event.id} has changed since, and this would take it back. ${advice}`);
          }
        }
        current.push({ channel, events: fresh });
      }
      await intake.append(current);
    }
    await intake.save({ supplied: intake.maps.supplied }, (tx) => {
      removeUnread(tx, { source, ids: page.map(({ id }) => id).filter((id) => !failures.has(id)) });
      for (const [id, reason] of failures) failRetry(tx, source, id, printable(reason));
    });
  });
  return true;
}
