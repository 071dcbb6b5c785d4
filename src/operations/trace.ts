import { z } from 'zod';
import { OffsetOutOfRange } from '../log/event-log.ts';
import { MESSAGE_STATES } from '../messages/finder.ts';
import { finderFor } from '../messages/selection.ts';
import { fieldsJson } from '../model/channel.ts';
import type { NumberedEvent } from '../model/event.ts';
import { RawJson } from '../model/json.ts';
import type { StoredRecord } from '../model/record.ts';
import { storedId } from '../model/stored-id.ts';
import { type Services, streamNamed } from '../services/services.ts';
import type { Reader } from '../sql/database.ts';
import { readChannel } from '../store/channels.ts';
import { loadNotes } from '../store/event-notes.ts';
import { listOutboxes } from '../store/outboxes.ts';
import { loadRecords, type Records } from '../store/records.ts';
import { listSetAside } from '../store/set-aside.ts';
import type { Stream } from '../subscriber/stream.ts';
import { holdersOf } from '../unicity/holders.ts';
import { loadIndexedKeys } from '../unicity/key-indexes.ts';
import { keyValue } from '../unicity/key-value.ts';
import { eventSchema, viewEvent } from './events.ts';
import { type MessageView, messageSchema, viewSeqs } from './message-view.ts';
import { fields, operation, pageSize, term } from './operation.ts';
import { setAsideSchema, viewSetAside } from './set-aside.ts';

const MOST_RECORDS = 20;

const traceSchema = z.object({
  object: z.string(),
  id: z.string(),
  state: z.enum(['live', 'incomplete', 'deleted']).nullable().describe('Null if the hub keeps no such record'),
  fields: fields.nullable(),
  events: z.array(eventSchema).describe('The newest that were applied and are within retention, oldest first'),
  setAside: z.array(setAsideSchema),
  messages: z.array(messageSchema).describe('The newest to each destination, oldest first'),
});

type Trace = z.input<typeof traceSchema>;

/** The record with this ID or, failing that, those that have it as the value of a key. */
async function findRecords(reader: Reader, stream: Stream, wanted: string): Promise<Records> {
  const { channel } = stream;
  const { id } = await readChannel(reader, channel.name);
  const records = await loadRecords(reader, id, [storedId(channel, wanted)]);
  for (const key of records.size > 0 ? [] : await loadIndexedKeys(reader, channel, id)) {
    const value = key.fields.length === 1 ? keyValue(key, { fields: { [String(key.fields)]: wanted } }) : wanted;
    if (key.onDuplicate === 'allow' || value === undefined) continue;
    for (const [holder, record] of await holdersOf(reader, { id, name: channel.name }, key, value, MOST_RECORDS)) {
      records.set(holder, record);
    }
  }
  return records;
}

/** Follows a record's events back through their notes. */
async function eventsOf(
  { db }: Services,
  stream: Stream,
  record: StoredRecord,
  limit: number,
): Promise<NumberedEvent[]> {
  const { row } = await stream.check();
  const events: NumberedEvent[] = [];
  for (let replayId = record.replayId; replayId > row.floor && events.length < limit; ) {
    const [entry] = await stream.read(replayId - 1, { events: 1, bytes: 1 }).catch((error) => {
      if (error instanceof OffsetOutOfRange) return [];
      throw error;
    });
    if (!entry) break;
    events.unshift(entry);
    const note = (await db.read((reader) => loadNotes(reader, row.id, entry.replayId, entry.replayId))).get(replayId);
    replayId = note && 'prev' in note ? note.prev : 0;
  }
  return events;
}

async function messagesOf(
  { config, clock }: Services,
  reader: Reader,
  object: string,
  record: string,
  limit: number,
): Promise<MessageView[]> {
  const messages: MessageView[] = [];
  for (const outbox of (await listOutboxes(reader)).filter(({ channel }) => channel === object)) {
    const finder = finderFor(reader, outbox, config);
    const seqs = await finder.seqs({ states: MESSAGE_STATES, record }, 0, Number.MAX_SAFE_INTEGER);
    messages.push(...(await viewSeqs(reader, finder, seqs.slice(-limit), config, clock.now())));
  }
  return messages;
}

async function traceOne(
  hub: Services,
  stream: Stream,
  id: string,
  record: StoredRecord | undefined,
  limit: number,
): Promise<Trace> {
  const { channel } = stream;
  const events = record ? await eventsOf(hub, stream, record, limit) : [];
  return hub.db.read(async (reader) => {
    const setAside = await listSetAside(
      reader,
      { channel: (await readChannel(reader, channel.name)).id, record: id },
      0,
      limit,
    );
    const standing = record?.incomplete ? 'incomplete' : 'live';
    return {
      object: channel.name,
      id,
      state: !record ? null : record.deleted ? 'deleted' : standing,
      fields: record ? new RawJson(fieldsJson(channel, record.fields)) : null,
      events: events.map((event) => viewEvent(channel, event)),
      setAside: setAside.map((event) => viewSetAside(channel, event)),
      messages: await messagesOf(hub, reader, channel.name, id, limit),
    };
  });
}

export const traceRecord = operation({
  method: 'GET',
  path: '/v1/trace',
  summary: "Find a record by its ID or a key's value, with its events, its messages and where each ended",
  access: 'admin',
  input: z.strictObject({ record: term, object: term.optional(), limit: pageSize(50, 1000) }),
  output: z.object({ records: z.array(traceSchema) }),
  async run(hub, { record: wanted, object, limit }) {
    const streams = object === undefined ? [...hub.streams.values()] : [streamNamed(hub, object)];
    const records: Trace[] = [];
    for (const stream of streams.filter(({ channel }) => channel.kind === 'object')) {
      for (const [id, record] of await hub.db.read((reader) => findRecords(reader, stream, wanted))) {
        records.push(await traceOne(hub, stream, id, record, limit));
      }
    }
    // What is left is a platform event, or a record whose only events were set aside.
    for (const stream of records.length > 0 ? [] : streams) {
      const trace = await traceOne(hub, stream, storedId(stream.channel, wanted), undefined, limit);
      if (trace.messages.length + trace.setAside.length > 0) records.push(trace);
    }
    return { records };
  },
});
