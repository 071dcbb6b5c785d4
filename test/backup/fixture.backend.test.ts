import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { runCli } from '../support/cli.ts';
import { orders } from '../support/configs.ts';
import { startListener } from '../support/recording-listener.ts';
import { startTestHub } from '../support/test-hub.ts';
import { emptySite, eventsAfter, named } from './sites.ts';

// Users keep files like this one, so it is never written again. A new format gets a fixture beside it.
const FORMAT_1 = fileURLToPath(new URL('format-1.ndjson.gz', import.meta.url));

test('a backup of format 1 restores whole', async () => {
  const listener = await startListener();
  const settings = orders(listener.url, { retention: { events: '3650d', messages: '3650d' } });
  const site = await emptySite(settings);
  const restored = await runCli(['restore', FORMAT_1, '--config', site.file]);
  expect(restored).toMatchObject({ code: 0, stdout: expect.stringContaining('Restored 4 records') });

  const hub = await startTestHub(settings, { site });
  const messages = await hub.messages();
  expect(Object.fromEntries(messages.map(({ state, id }) => [state, id]))).toEqual({
    delivered: '04lG7lXe0000001ICA',
    dead: '04lG7lXe0000002ICA',
    pending: '04lG7lXe0000003ICA',
    held: '04lG7lXe0000004ICA',
  });
  expect(Object.fromEntries(await eventsAfter(hub))).toEqual({ delivered: 1, dead: 2, pending: 3, held: 4 });
  expect(await hub.findings()).toMatchObject([{ key: 'order_number' }]);

  await hub.process([...named('dead'), { id: 'held', change: 'update', fields: { OrderNumber__c: 'SO-2' } }]);
  expect(await hub.channel()).toMatchObject({ repeats: 1 });
  await hub.post('/v1/messages/requeue', { ids: [messages[1].id] });
  await hub.post('/v1/destinations/erp/resume');
  await hub.until({ pending: 0, held: 0, dead: 0 });
  const sent = Object.fromEntries(listener.accepted.map(({ id, fields }) => [fields.Name, id]));
  expect(sent).toEqual({ dead: messages[1].id, pending: messages[2].id, held: expect.any(String) });
});
