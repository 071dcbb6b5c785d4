import { expect, test } from 'vitest';
import { freePorts } from '../services/free-ports.ts';
import { orders } from '../support/configs.ts';
import { eventually } from '../support/eventually.ts';
import { ManualClock } from '../support/manual-clock.ts';
import { startListener } from '../support/recording-listener.ts';
import { startTestHub } from '../support/test-hub.ts';
import { alerts, untilShop } from './upstream-topic.ts';

test('a source that cannot be reached shows in status, raises an alert in time, and stops nothing else', async () => {
  const [port] = await freePorts(1);
  const shop = { type: 'kafka', brokers: [`127.0.0.1:${port}`], topic: 'deals', object: 'Opportunity' };
  const listener = await startListener();
  const clock = new ManualClock();
  const hub = await startTestHub(orders(listener.url, { sources: { shop } }), { clock });
  await hub.publish({ fields: { Name: 'published' } });
  await untilShop(hub, { state: 'failing', problems: [expect.stringMatching(/topic deals.*ECONNREFUSED/)] });
  expect(listener.values('Name')).toEqual(['published']);
  expect(await alerts(hub, 'stalled')).toEqual([]);

  clock.advance(5 * 60_000);
  await eventually(async () => expect(await alerts(hub, 'stalled')).toMatchObject([{ Subject__c: 'shop' }]));
});
