import { expect, onTestFinished } from 'vitest';
import { startSubscriber } from '../../src/client/index.ts';
import { orders, SECRETS } from '../support/configs.ts';
import { eventually } from '../support/eventually.ts';
import { scriptedServer } from '../support/http-server.ts';
import { startListener } from '../support/recording-listener.ts';
import { startScriptedOrg } from '../support/scripted-org.ts';
import { startTestHub } from '../support/test-hub.ts';
import { duckDbPlace } from '../warehouse/place.ts';

export const VIEWER = 'secret-of-a-client-that-only-reads';
export const DIES_QUICKLY = { retry: { first: '50ms', max: '100ms', deadline: '200ms' } };
export const MARKUP = '<img src=x onerror=alert(1)><b>Acme</b>';

const COMPANIES = ['Northwind', 'Contoso', 'Fabrikam', 'Globex', 'Initech'];

export function order(number: number, fields: object = {}) {
  const Name = `${COMPANIES[number % COMPANIES.length]} renewal`;
  return {
    id: `opp-${number}`,
    fields: { Name, StageName: 'Closed Won', Amount: number * 12.5, OrderNumber__c: `SO-${number}`, ...fields },
  };
}

export function ordersFrom(first: number, count: number) {
  return Array.from({ length: count }, (_, index) => order(first + index));
}

export function withViewer<Settings extends { clients: object }>(settings: Settings) {
  return { ...settings, clients: { ...settings.clients, viewer: { secret: VIEWER, readOnly: true } } };
}

/** A hub whose listener says no to everything, with a dead letter for each of the events. */
export async function startDeadHub(events: object[]) {
  const listener = await startListener(() => 'nack');
  const hub = await startTestHub(withViewer(orders(listener.url, { erp: DIES_QUICKLY })));
  await hub.process(events);
  await hub.until({ dead: events.length });
  return { hub, listener };
}

/** A hub with something on every screen: dead, held and pending messages, duplicates, set-aside and unread events. */
export async function startTroubledHub() {
  const listener = await startListener();
  const billing = await scriptedServer((response) => response.end());
  const org = await startScriptedOrg({ Account: { Name: 'string' } });
  const place = await duckDbPlace();
  await place.sql(
    'CREATE TABLE CUSTOMERS (ID INTEGER, EMAIL VARCHAR, CITY VARCHAR)',
    "INSERT INTO CUSTOMERS VALUES (1, 'orders@example.com', 'Oslo'), (2, 'orders@example.com', 'Bergen'), (3, NULL, 'Graz')",
  );
  const settings = withViewer(orders(listener.url, { erp: DIES_QUICKLY, rule: { send: ['erp', 'billing'] } }));
  const hub = await startTestHub({
    ...settings,
    objects: { ...settings.objects, Account: { fields: { Name: 'text' } } },
    destinations: { ...settings.destinations, billing: { type: 'webhook', url: billing.url, object: 'Opportunity' } },
    sources: { crm: { ...org.source, channels: ['/data/AccountChangeEvent'] } },
    warehouse: {
      ...place.settings,
      mirror: { objects: ['Opportunity'] },
      audit: { tables: { CUSTOMERS: { keys: { email: ['EMAIL'] } } } },
    },
  });

  await hub.process(ordersFrom(1000, 40));
  await hub.idle();
  listener.answer = () => 500;
  await hub.process([order(1040, { Name: MARKUP }), order(1041), order(1042)]);
  await hub.until({ dead: 3 });
  listener.answer = () => 503;
  await hub.process(ordersFrom(1043, 124));
  await hub.until({ dead: 127 });
  await hub.process([
    order(1042, { Amount: 990 }),
    order(2000, { OrderNumber__c: 'SO-1001' }),
    { ...order(1002, { Amount: 1 }), change: 'create' },
  ]);

  org.emit('/data/AccountChangeEvent', { Name: MARKUP });
  await eventually(async () => expect((await hub.get('/v1/sources')).sources[0].unread).toBe(1));

  const inbox = { add: async () => {}, position: () => undefined };
  const subscriber = startSubscriber({ url: hub.url, secret: SECRETS.erp, channel: 'Opportunity', inbox });
  onTestFinished(() => subscriber.close());
  await subscriber.ready;
  return { hub, listener };
}
