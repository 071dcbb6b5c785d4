import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { OutboundMessageDestination, WebhookDestination } from '../../src/config/destination.ts';
import { parseConfig } from '../../src/config/load.ts';
import { envelopeWriter } from '../../src/delivery/outbound-message/envelope.ts';
import { wsdlFor } from '../../src/delivery/outbound-message/wsdl.ts';
import type { Notification } from '../../src/delivery/transport.ts';
import { bodyWriter } from '../../src/delivery/webhook/body.ts';
import { EventReader } from '../../src/ingest/event-reader.ts';
import { ALERTS } from '../../src/model/alert.ts';
import type { Channel } from '../../src/model/channel.ts';
import type { Event } from '../../src/model/event.ts';
import { derivedSalesforceId } from '../../src/model/salesforce-id.ts';
import { payloadWriter } from '../../src/salesforce/cometd/payloads.ts';

const FILE = fileURLToPath(new URL('../../contracts/samples/postrider.yaml', import.meta.url));
const config = parseConfig(readFileSync(FILE, 'utf8'), FILE, { OPS_SECRET: 'unused' });
const time = Date.parse('2027-01-31T09:30:00Z');
const replayId = 42;

const published = {
  id: 'deal-17',
  eventId: 'crm-90412',
  fields: { Name: 'Fish & chips', StageName: 'Closed Won', Amount: 1200.5, CloseDate: '2027-01-31' },
};

function eventOf(name: string, input: object, by = 'client:crm'): Event {
  return new EventReader(config.channels.get(name) as Channel, { by }, time).readAll([input])[0] as Event;
}

function streamed(name: string, path: string, event: Event): unknown {
  return JSON.parse(payloadWriter(config.channels.get(name) as Channel, path)({ replayId, event }, replayId) as string);
}

const event = eventOf('Opportunity', published);
const order = eventOf('Order_Event__e', { eventId: 'crm-90413', fields: { OrderNumber__c: 'SO-1042' } });
const alertFields = { Kind__c: 'dead-letter', Subject__c: 'erp', Text__c: '3 messages to erp are dead.', Count__c: 3 };
const alert = eventOf(ALERTS.name, { eventId: 'alert-1', fields: alertFields }, 'hub');

const notification: Notification = {
  id: derivedSalesforceId('04l', 'sample'),
  message: { seq: 1, record: event.id, replayId, change: 'CREATE', time, fields: event.fields, rules: ['all'] },
};
const erp = config.destinations.get('erp') as OutboundMessageDestination;
const sender = { organizationId: config.organizationId, publicUrl: config.publicUrl as string };

/** One change as each interface carries it, written by the code that the hub runs. */
export const SAMPLES = {
  'publish.json': published,
  'stored-event.json': event,
  'change-event.json': streamed('Opportunity', '/data/OpportunityChangeEvent', event),
  'platform-event.json': streamed('Order_Event__e', '/event/Order_Event__e', order),
  'alert.json': streamed(ALERTS.name, `/event/${ALERTS.name}`, alert),
  'webhook.json': JSON.parse(bodyWriter(config.destinations.get('shipping') as WebhookDestination)(notification)),
  'outbound-message.xml': envelopeWriter(erp, sender)([notification]).toString(),
  'outbound-message.wsdl': wsdlFor(erp),
};
