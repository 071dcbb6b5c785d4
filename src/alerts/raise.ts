import { EventReader } from '../ingest/event-reader.ts';
import { ALERTS, type Alert } from '../model/alert.ts';
import { printable } from '../model/values.ts';
import { type Services, streamNamed } from '../operations/services.ts';

/** Logs an alert and publishes it. Raised again under the same `eventId`, it has no second effect. */
export async function raiseAlert(
  hub: Services,
  { kind, subject, text, count }: Alert,
  eventId?: string,
): Promise<void> {
  hub.logger.warn({ alert: kind, subject, count }, text);
  const fields = { Kind__c: kind, Subject__c: subject, Text__c: printable(text), Count__c: count };
  const events = new EventReader(ALERTS, { by: 'hub' }, hub.clock.now()).readAll([{ eventId, fields }]);
  await streamNamed(hub, ALERTS.name).append(events);
}
