import { z } from 'zod';
import { DAY } from '../model/duration.ts';
import { alertsSchema } from './sections/alerts.ts';
import { eventsSchema, objectsSchema } from './sections/channels.ts';
import { clientsSchema } from './sections/clients.ts';
import { destinationsSchema } from './sections/destinations.ts';
import { kafkaSchema } from './sections/kafka.ts';
import { listenSchema } from './sections/listen.ts';
import { rulesSchema } from './sections/rules.ts';
import { sourcesSchema } from './sections/sources.ts';
import { warehouseSchema } from './sections/warehouse.ts';
import { duration, httpUrl, salesforceId, section, text } from './settings.ts';

/** The shape of `postrider.yaml`. */
export const configSchema = section({
  listen: listenSchema.describe('Where the hub takes calls.'),
  publicUrl: httpUrl
    .transform((url) => url.replace(/\/+$/, ''))
    .optional()
    .describe('Where listeners and clients reach the hub. By default, where it listens.'),
  dataDir: text.default('./data').describe('The folder for the embedded log and store.'),
  organizationId: salesforceId('00D')
    .prefault('00D000000000001EAA')
    .describe('The org ID in every outbound message, which listeners may check.'),
  kafka: kafkaSchema.optional().describe('Keeps the event log on Kafka, not in dataDir.'),
  database: z
    .string()
    .regex(/^postgres(ql)?:\/\//, 'Must be a URL such as postgres://user@host/database.')
    .optional()
    .describe('A PostgreSQL URL, for a store that several nodes share. It needs kafka.'),
  retention: section({
    events: duration(3650 * DAY)
      .prefault('72h')
      .describe('How long processed events can be replayed.'),
    messages: duration(3650 * DAY)
      .prefault('7d')
      .describe('How long messages that have ended can be traced.'),
  })
    .prefault({})
    .describe('How long history is kept.'),
  clients: clientsSchema.describe('Who may call the hub, by name. At least one is needed.'),
  objects: objectsSchema.describe('The kinds of record whose changes are published, by name.'),
  events: eventsSchema.describe('The types of platform event, by name.'),
  destinations: destinationsSchema.describe('Where messages go, by name.'),
  rules: rulesSchema.describe('Which changes go where, by name.'),
  sources: sourcesSchema.describe('What the hub reads changes from by itself, by name.'),
  warehouse: warehouseSchema
    .optional()
    .describe('Where objects are mirrored and tables are audited for duplicate keys.'),
  alerts: alertsSchema.describe('Who is told when something needs a person, and how often.'),
});
