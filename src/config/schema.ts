import { z } from 'zod';
import { DAY } from '../model/duration.ts';
import { alertsSchema } from './sections/alerts.ts';
import { eventsSchema, objectsSchema } from './sections/channels.ts';
import { clientsSchema } from './sections/clients.ts';
import { destinationsSchema, salesforceId } from './sections/destinations.ts';
import { kafkaSchema } from './sections/kafka.ts';
import { listenSchema } from './sections/listen.ts';
import { rulesSchema } from './sections/rules.ts';
import { sourcesSchema } from './sections/sources.ts';
import { warehouseSchema } from './sections/warehouse.ts';
import { duration, httpUrl, section, text } from './settings.ts';

/** The shape of `postrider.yaml`. */
export const configSchema = section({
  listen: listenSchema,
  publicUrl: httpUrl.transform((url) => url.replace(/\/+$/, '')).optional(),
  dataDir: text.default('./data'),
  organizationId: salesforceId('00D').prefault('00D000000000001EAA'),
  kafka: kafkaSchema.optional(),
  database: z
    .string()
    .regex(/^postgres(ql)?:\/\//, 'Must be a URL such as postgres://user@host/database.')
    .optional(),
  retention: section({
    events: duration(3650 * DAY).prefault('72h'),
    messages: duration(3650 * DAY).prefault('7d'),
  }).prefault({}),
  clients: clientsSchema,
  objects: objectsSchema,
  events: eventsSchema,
  destinations: destinationsSchema,
  rules: rulesSchema,
  sources: sourcesSchema,
  warehouse: warehouseSchema.optional(),
  alerts: alertsSchema,
});
