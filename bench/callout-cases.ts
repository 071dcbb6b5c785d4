import { randomBytes } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { type Case, warmFlood } from './cases.ts';
import { CONCURRENCY } from './contenders.ts';

const FIELDS = ['Id', 'Name', 'OrderNumber__c', 'Amount', 'StageName', 'Description'];

function callout(name: string, title: string, events: number, settings: object): Case {
  return {
    name,
    title,
    target: 'a cost that grows no faster than the work',
    hubOnly: true,
    overTls: true,
    configure({ destinations }) {
      const { url } = destinations.erp0 as { url: string };
      destinations.erp0 = {
        url,
        object: 'Opportunity',
        concurrency: CONCURRENCY,
        tls: { ca: './listener.pem' },
        ...settings,
      };
    },
    measure: (driver) => warmFlood(driver, { events }, { events: events / 2 }),
  };
}

const webhook = { type: 'webhook', signingSecrets: [`whsec_${randomBytes(32).toString('base64')}`] };

export const CALLOUT_CASES: readonly Case[] = [
  callout('webhook', 'a signed webhook over TLS, one message a request', 20_000, webhook),
  callout('webhook-batch', 'a signed webhook over TLS, 100 messages a request', 200_000, {
    ...webhook,
    batchSize: 100,
  }),
  callout('soap', 'a SOAP callout over TLS, one message a request', 20_000, {
    type: 'soap',
    wsdl: fileURLToPath(new URL('peers/listener.wsdl', import.meta.url)),
    operation: 'notifications',
    input: {
      OrganizationId: 'org',
      ActionId: 'action',
      Notification: { Id: '{{Id}}', sObject: Object.fromEntries(FIELDS.map((name) => [name, `{{${name}}}`])) },
    },
    expect: { Ack: 'true' },
  }),
];
