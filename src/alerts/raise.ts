import { EventReader } from '../ingest/event-reader.ts';
import { ALERTS, type Alert } from '../model/alert.ts';
import { printable } from '../model/values.ts';
import { type Services, streamNamed } from '../services/services.ts';

export function logAlert({ logger }: Pick<Services, 'logger'>, { kind, subject, text, count }: Alert): void {
  logger.warn({ alert: kind, subject, count }, text);
}

/** Published again under the same `eventId`, an alert has no second effect. */
export async function publishAlerts(hub: Services, alerts: readonly (Alert & { eventId?: string })[]): Promise<void> {
  const inputs = alerts.map(({ eventId, kind, subject, text, count }) => ({
    eventId,
    fields: { Kind__c: kind, Subject__c: printable(subject), Text__c: printable(text), Count__c: count },
  }));
  await streamNamed(hub, ALERTS.name).append(new EventReader(ALERTS, { by: 'hub' }, hub.clock.now()).readAll(inputs));
}

/** Logs an alert and publishes it. Raised again under the same `eventId`, it has no second effect. */
export async function raiseAlert(hub: Services, alert: Alert, eventId?: string): Promise<void> {
  logAlert(hub, alert);
  await publishAlerts(hub, [{ ...alert, eventId }]);
}
