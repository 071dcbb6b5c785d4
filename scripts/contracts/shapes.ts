import { z } from 'zod';
import { MAX_REQUEST_EVENTS } from '../../src/ingest/request-body.ts';
import { ALERTS } from '../../src/model/alert.ts';
import { CHANGES, type Event, type Origin } from '../../src/model/event.ts';
import { PROBLEM_STATUS, type ProblemCode } from '../../src/model/problem.ts';
import type { JsonSchema } from './settings-tree.ts';

// What the hub reads and writes by hand, for speed, and so has no schema of. The tests hold real traffic against these.

/** Members that a later release adds to an answer must not break a client that was generated from this one. */
export function toJsonSchema(schema: z.ZodType, io: 'input' | 'output', target = 'draft-2020-12'): JsonSchema {
  const { $schema: _, ...json } = z.toJSONSchema(schema, {
    io,
    target,
    override({ jsonSchema }) {
      if (jsonSchema.format) delete jsonSchema.pattern;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (io === 'output' && jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
    },
  });
  return json;
}

const value = z.union([z.string(), z.number(), z.boolean(), z.null()]);
const values = z.record(z.string(), value);
const textOrNumber = z.union([z.string(), z.number()]);
const time = z.iso.datetime();
const replayId = z.int().describe('Rises with each event of a channel');

export const eventInput = z.strictObject({
  change: z.enum(CHANGES).nullish().describe('By default, upsert for a record with an ID, and otherwise create'),
  id: textOrNumber.nullish().describe("The record's ID. Without one, the hub makes it"),
  eventId: textOrNumber.nullish().describe('Makes a retry safe: the same event under it has no second effect'),
  version: textOrNumber.nullish().describe("A number or a time. A change older than the record's newest is dropped"),
  previous: values.nullish().describe('The values before the change'),
  fields: values.nullish().describe('The values, by field name'),
});

export const receipts = z.object({
  events: z.array(z.object({ eventId: z.string(), id: z.string(), replayId })).max(MAX_REQUEST_EVENTS),
});

export const problem = z.object({
  title: z.string(),
  status: z.int(),
  code: z.enum(Object.keys(PROBLEM_STATUS) as ProblemCode[]).describe('Stable, for programs'),
  detail: z.string().describe('What was wrong and what to do, for people'),
  errors: z.array(z.object({ index: z.int(), field: z.string().optional(), message: z.string() })).optional(),
});

const mark = z.literal(true).optional();

const origin = z.object({
  by: z.string().describe('Who published, such as client:crm or rule:won'),
  applies: z.int().optional().describe('The replay ID of the set-aside event that this applies'),
  position: z.string().optional().describe('Where a source read it'),
  header: z.record(z.string(), z.unknown()).optional().describe("The header of the org's change event"),
  writer: z.string().optional().describe('The destination whose listener wrote it'),
  merges: z
    .string()
    .optional()
    .describe('The key by which it was upserted. If the record exists, it updates the other fields'),
  reconciles: mark.describe('A snapshot that differs from the record is a missed change'),
  partial: mark.describe('Fields that are left out are unknown, not null'),
  overtaken: mark.describe('The record may show this change already'),
} satisfies Record<keyof Origin, z.ZodType>);

export const storedEvent = z.object({
  v: z.literal(1).describe('The version of this format'),
  eventId: z.string(),
  repeatable: mark.describe('The publisher supplied the event ID'),
  id: z.string().describe("The record's ID"),
  change: z.enum(CHANGES),
  fields: values.describe('A number that a double cannot hold is text'),
  previous: values.optional(),
  version: textOrNumber.optional(),
  time: z.int().describe('When the hub took it, in epoch milliseconds'),
  origin,
} satisfies Record<keyof Event, z.ZodType>) satisfies z.ZodType<Event>;

function streamed(payload: z.ZodType, event: z.ZodRawShape): z.ZodType {
  const data = z.object({ schema: z.string(), payload, event: z.object({ replayId, ...event }) });
  return z.object({ channel: z.string(), data });
}

const created = z.object({ CreatedDate: time, CreatedById: z.string() });
const eventIds = { EventUuid: z.string(), EventApiName: z.string() };

export const platformEvent = streamed(created.catchall(value), eventIds);

const alertFields = ALERTS.fields.all.map(({ name, type, required }) => {
  const schema = type === 'integer' ? z.int() : z.string();
  return [name, required ? schema : schema.nullable()];
});
export const alert = streamed(created.extend(Object.fromEntries(alertFields)), eventIds);

const ChangeEventHeader = z.object({
  entityName: z.string(),
  recordIds: z.array(z.string()),
  changeType: z.enum(['CREATE', 'UPDATE', 'DELETE', 'UNDELETE']),
  changeOrigin: z.string(),
  transactionKey: z.string(),
  sequenceNumber: z.int(),
  commitTimestamp: z.int(),
  commitNumber: z.number(),
  commitUser: z.string(),
  changedFields: z.array(z.string()),
});
export const changeEvent = streamed(z.object({ ChangeEventHeader }).catchall(value), {});

const webhookMessage = z.object({
  id: z.string().describe('The same on every try, so drop repeats by it'),
  type: z.string().regex(/^\w+\.(created|updated|deleted|undeleted|published)$/),
  timestamp: time,
  replayId,
  recordId: z.string(),
  data: values,
});
export const webhook = z.union([webhookMessage, z.array(webhookMessage).describe('With a batchSize above 1')]);

export const webhookHeaders = z
  .object({ 'webhook-id': z.string(), 'webhook-timestamp': z.string(), 'webhook-signature': z.string() })
  .partial()
  .describe('With signingSecrets, as Standard Webhooks says');
