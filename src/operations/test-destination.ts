import { z } from 'zod';
import { RECORD_ID, type SalesforceDestination } from '../config/destination.ts';
import type { Notification } from '../delivery/transport.ts';
import { EventReader } from '../ingest/event-reader.ts';
import type { Channel, Field } from '../model/channel.ts';
import type { Event } from '../model/event.ts';
import type { FieldTypeName } from '../model/field-types.ts';
import { newOutboxTag, notificationId } from '../model/ids.ts';
import { Problem } from '../model/problem.ts';
import type { Value } from '../model/values.ts';
import { operation, term } from './operation.ts';

function sampleValues(now: number): Record<FieldTypeName, Value> {
  const datetime = new Date(now).toISOString();
  const date = datetime.slice(0, 10);
  return { text: 'Postrider test', number: 1.5, integer: 1, boolean: false, date, datetime, id: null };
}

function unnamed(channel: Channel, given: Record<string, unknown>): Field[] {
  const named = new Set(Object.keys(given).map((name) => channel.fields.get(name)));
  return channel.fields.all.filter((field) => !named.has(field));
}

/** Its ID is new each time, so that no listener drops it as a repeat, or a real message as a repeat of it. */
function sample(channel: Channel, id: string | undefined, given: Record<string, unknown>, now: number): Notification {
  const values = sampleValues(now);
  const madeUp = unnamed(channel, given).map(({ name, type, required }) => [
    name,
    values[type] ?? (required ? '000000000000000AAA' : null),
  ]);
  const input = { id, change: 'create', fields: { ...Object.fromEntries(madeUp), ...given } };
  const reader = new EventReader(channel, { by: 'test' }, now);
  const event = reader.read(input, 0) as Event;
  if (reader.errors[0]) throw new Problem('invalid-request', reader.errors[0].message);
  return {
    id: notificationId(newOutboxTag(), 1),
    message: { seq: 1, record: event.id, replayId: 1, change: 'CREATE', time: now, fields: event.fields, rules: [] },
  };
}

/** Made-up values would spoil a record in the org, or make a false one. */
function requireEveryValue(
  { channel, fields }: SalesforceDestination,
  id: string | undefined,
  given: Record<string, unknown>,
): void {
  const written = [...(id ? [] : [RECORD_ID]), ...unnamed(channel, given)].filter((field) => fields.includes(field));
  if (written.length === 0) return;
  const names = written.map(({ name }) => name).join(', ');
  throw new Problem('invalid-request', `This test writes to the org, so no value is made up. Give ${names}.`);
}

export const testDestination = operation({
  method: 'POST',
  path: '/v1/destinations/{name}/test',
  summary: 'Send a sample to a destination now, even a paused one, and show the exchange. Nothing is queued or retried',
  access: 'admin',
  input: z.strictObject({
    name: term,
    id: term.optional().describe("The sample record's ID"),
    fields: z.record(z.string(), z.unknown()).default({}).describe('Values in place of the made-up ones'),
  }),
  output: z.object({
    delivered: z.boolean(),
    code: z.string().nullable(),
    reason: z.string().nullable(),
    durationMs: z.int(),
    request: z.string().nullable().describe('With *** in place of secrets'),
    reply: z.string().nullable(),
  }),
  async run(hub, { name, id, fields }) {
    const { destinations } = hub.config;
    const destination = destinations.get(name);
    if (!destination || !('url' in destination)) {
      throw new Problem(
        'unknown-destination',
        `The config has no destination named ${name}. ${destinations.hint(name)}`,
      );
    }
    if (destination.type === 'salesforce') requireEveryValue(destination, id, fields);
    const notification = sample(destination.channel, id, fields, hub.clock.now());
    const transport = await hub.transportFor(destination);
    const sides = new Map<string, string>();
    const start = performance.now();
    const { failure } = await transport
      .send([notification], (side, text) => sides.set(side, text))
      .finally(() => transport.close());
    return {
      delivered: !failure,
      code: failure?.code ?? null,
      reason: failure?.reason ?? null,
      durationMs: Math.round(performance.now() - start),
      request: sides.get('request') ?? null,
      reply: sides.get('reply') ?? null,
    };
  },
});
