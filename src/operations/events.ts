import { z } from 'zod';
import { type Channel, fieldsJson } from '../model/channel.ts';
import { CHANGES, type NumberedEvent } from '../model/event.ts';
import { FIELD_TYPE_NAMES } from '../model/field-types.ts';
import { RawJson } from '../model/json.ts';
import { requireRight, streamNamed } from '../services/services.ts';
import { readAccepted } from '../subscriber/accepted-events.ts';
import { fields, isoTime, operation, pageSize, replayId, term, timestamp } from './operation.ts';

export const eventSchema = z.object({
  replayId: z.int(),
  eventId: z.string(),
  change: z.enum(CHANGES),
  id: z.string(),
  fields,
  publishedAt: timestamp,
  publishedBy: z.string(),
});

export function viewEvent(channel: Channel, { replayId, event }: NumberedEvent): z.input<typeof eventSchema> {
  const { eventId, change, id, time, origin } = event;
  const fields = new RawJson(fieldsJson(channel, event.fields));
  return { replayId, eventId, change, id, fields, publishedAt: isoTime(time), publishedBy: origin.by };
}

export const listEvents = operation({
  method: 'GET',
  path: '/v1/events/{name}',
  summary: 'Read the accepted events after a replay ID. Needs the right to subscribe',
  access: 'client',
  input: z.strictObject({ name: term, after: replayId.default(0), limit: pageSize(100, 10_000) }),
  output: z.object({ events: z.array(eventSchema), next: z.int().describe('The value of after for the next call') }),
  async run(hub, { name, after, limit }, caller) {
    const stream = streamNamed(hub, name);
    requireRight(caller, stream.channel.name, 'subscribe');
    const page = await readAccepted(hub.db, stream, after, { events: limit, bytes: 8 * 1024 * 1024 });
    return { events: page.events.map((event) => viewEvent(stream.channel, event)), next: page.position };
  },
});

export const describeChannel = operation({
  method: 'GET',
  path: '/v1/channels/{name}',
  summary: 'Describe an object or an event type. Needs the right to publish or to subscribe',
  access: 'client',
  input: z.strictObject({ name: term }),
  output: z.object({
    name: z.string(),
    kind: z.enum(['object', 'event']),
    idStyle: z.enum(['uuid', 'salesforce']),
    fields: z.array(z.object({ name: z.string(), type: z.enum(FIELD_TYPE_NAMES), required: z.boolean() })),
    keys: z.array(
      z.object({
        name: z.string(),
        fields: z.array(z.string()),
        onDuplicate: z.enum(['hold', 'warn']),
        ignoreCase: z.boolean(),
        trim: z.boolean(),
      }),
    ),
  }),
  async run(hub, input, caller) {
    const { name, kind, idStyle, fields, keys } = streamNamed(hub, input.name).channel;
    requireRight(caller, name, 'publish', 'subscribe');
    return {
      name,
      kind,
      idStyle,
      fields: [...fields.all],
      keys: keys.map((key) => ({ ...key, fields: [...key.fields] })),
    };
  },
});

export const rebaseEvents = operation({
  method: 'POST',
  path: '/v1/events/{name}/rebase',
  summary: 'Accept a log that does not match the store, and process it from its oldest event or from its end',
  access: 'admin',
  input: z.strictObject({ name: term, from: z.enum(['oldest', 'newest']).default('oldest') }),
  output: z.object({ cursor: z.int().describe('Replay IDs go on from here') }),
  run: async (hub, { name, from }) => ({ cursor: await streamNamed(hub, name).rebase(from) }),
});
