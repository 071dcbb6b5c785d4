import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openInbox, Publisher, startListener } from '../../src/client/index.ts';
import { orders, SECRETS, scratchFolder } from '../support/configs.ts';
import { scriptedServer } from '../support/http-server.ts';
import { AWKWARD_VALUES, FIELD_TYPES_BY_NAME, soapListener } from '../support/outbound-messages.ts';
import { startTestHub } from '../support/test-hub.ts';

async function libraryListener(options = {}) {
  const messages = [];
  const inbox = await openInbox({
    file: join(scratchFolder(), 'inbox.db'),
    handle: (message) => messages.push(message),
  });
  const listener = await startListener({ inbox, port: 0, ...options });
  onTestFinished(() => listener.close().then(() => inbox.close()));
  return { url: listener.url, inbox, messages };
}

test('a soap listener built from the served WSDL receives exactly what was published', async () => {
  const listener = await soapListener();
  const hub = await startTestHub(orders(listener.url, { objects: { Opportunity: { fields: FIELD_TYPES_BY_NAME } } }));
  await listener.serve(await hub.get('/v1/destinations/erp/wsdl'));

  const events = AWKWARD_VALUES.map((fields, index) => ({ id: `r${index}`, fields }));
  await new Publisher({ url: hub.url, secret: SECRETS.crm }).publishAll('Opportunity', [
    ...events,
    { id: 'r98', fields: { Serial__c: 2n ** 63n - 1n, SignedAt__c: new Date(1) } },
  ]);
  await hub.post(
    '/v1/events/Opportunity',
    '{"id":"r99","fields":{"Serial__c":9007199254740993,"Amount":0.30000000000000000004}}',
  );
  await hub.idle();

  expect(listener.records().sort((a, b) => a.Id.localeCompare(b.Id))).toEqual([
    ...events.map(({ id, fields }) => ({ Id: id, ...fields })),
    { Id: 'r98', Serial__c: '9223372036854775807', SignedAt__c: '1970-01-01T00:00:00.001Z' },
    { Id: 'r99', Serial__c: '9007199254740993', Amount: '0.30000000000000000004' },
  ]);
});

test("the hub's refusals reach the publisher event by event, and the good ones go on", async () => {
  const listener = await libraryListener();
  const hub = await startTestHub(orders(listener.url));
  const publish = (fields, secret = SECRETS.crm) =>
    (secret === SECRETS.crm ? crm : new Publisher({ url: hub.url, secret })).publish('Opportunity', { fields });
  const crm = new Publisher({ url: hub.url, secret: SECRETS.crm });

  const results = await Promise.allSettled([
    publish({ Name: 'a' }),
    publish({ Name: 'b', Amount: 'lots' }),
    publish({ Name: 'x'.repeat(1_100_000) }),
    publish({ Name: 'x'.repeat(11_000_000) }),
    publish({ Name: 'c' }),
    publish({ Name: 'd' }, SECRETS.erp),
    publish({ Name: 'e' }, 'wrong'),
  ]);
  expect(results.map(({ reason }) => reason?.code)).toEqual([
    undefined,
    'invalid-events',
    'too-large',
    'too-large',
    undefined,
    'forbidden',
    'unauthenticated',
  ]);
  expect(results[1].reason).toMatchObject({ field: 'Amount', message: expect.stringContaining('must be a number') });
  await hub.idle();
  await listener.inbox.drained();
  expect(listener.messages.map(({ fields }) => fields.Name).sort()).toEqual(['a', 'c']);
});

test('with answers lost on one side and refusals on the other, each change is handled once and in order', async () => {
  let requests = 0;
  const listener = await libraryListener({ screen: () => (++requests % 7 === 1 ? 'nack' : undefined) });
  const erp = { fields: ['Name', 'ReplayId'], retry: { first: '20ms' } };
  const hub = await startTestHub(orders(listener.url, { erp }));
  const lossy = await scriptedServer(async (response, { url, body }, count) => {
    const { status, text } = await hub.request('POST', url, body);
    if (count % 2 === 1) response.destroy();
    else response.writeHead(status, { 'content-type': 'application/json' }).end(text);
  });

  const events = Array.from({ length: 2500 }, (_, index) => ({
    id: `r${index % 500}`,
    fields: { Name: String(index) },
  }));
  await new Publisher({ url: lossy.url, secret: SECRETS.crm }).publishAll('Opportunity', events);
  await hub.idle();
  await listener.inbox.drained();

  const byRecord = (a, b) => a.id.localeCompare(b.id);
  const handled = listener.messages.map(({ recordId, fields }) => ({ id: recordId, fields: { Name: fields.Name } }));
  expect(handled.sort(byRecord)).toEqual(events.sort(byRecord));
});
