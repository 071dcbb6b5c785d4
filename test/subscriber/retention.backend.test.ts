import { expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../src/model/duration.ts';
import { orders } from '../support/configs.ts';
import { eventually } from '../support/eventually.ts';
import { ManualClock } from '../support/manual-clock.ts';
import { startListener } from '../support/recording-listener.ts';
import { startTestHub } from '../support/test-hub.ts';

async function start() {
  const clock = new ManualClock(Date.now() - 30 * DAY);
  const listener = await startListener((batch) => (batch[0].fields.Id === 'refused' ? 'nack' : 'ack'));
  const hub = await startTestHub(orders(listener.url), { clock });
  /** Lets retention run, a minute at a time, until the assertions pass. */
  const inTime = (assertions: () => Promise<unknown>) =>
    eventually(() => {
      clock.advance(MINUTE / 100);
      return assertions();
    });
  const replayIds = async (after = 0) =>
    (await hub.get(`/v1/events/Opportunity?after=${after}`)).events.map(({ replayId }) => replayId);
  return { clock, listener, hub, inTime, replayIds };
}

test('events are kept for 72 hours, and replay IDs go on rising after they are gone', async () => {
  const { clock, hub, inTime, replayIds } = await start();
  const remembered = { id: 'a', eventId: 'e', fields: { Name: 'first' } };
  await hub.process([remembered, { fields: { Name: 'x' } }]);
  clock.advance(71 * HOUR);
  await hub.process({ id: 'a', fields: { Name: 'second' } });
  expect(await replayIds()).toEqual([1, 2, 3]);

  clock.advance(2 * HOUR);
  await inTime(async () => expect(await replayIds()).toEqual([3]));
  expect(await replayIds(2)).toEqual([3]);
  expect((await hub.request('GET', '/v1/events/Opportunity?after=1')).json).toMatchObject({
    status: 410,
    code: 'replay-id-expired',
  });

  clock.advance(72 * HOUR);
  await inTime(async () => expect(await replayIds()).toEqual([]));
  await hub.restart();
  expect(await hub.process({ ...remembered, fields: { Name: 'third' } })).toMatchObject([{ replayId: 4 }]);
  expect(await replayIds()).toEqual([4]);
});

test('delivered messages are forgotten after a week, and waiting ones never', async () => {
  const { clock, listener, hub, inTime } = await start();
  await hub.publish({ id: 'refused', fields: { Name: 'x' } });
  await eventually(async () => expect((await hub.messages())[0]?.attempts).toBe(1));
  await hub.publish(Array.from({ length: 250 }, () => ({ fields: { Name: 'x' } })));
  await hub.until({ delivered: 250 });
  clock.advance(6 * DAY);
  await hub.until({ dead: 1, delivered: 250 });
  await hub.post('/v1/destinations/erp/pause');
  await hub.process({ id: 'paused', fields: { Name: 'x' } });

  clock.advance(20 * DAY);
  await inTime(async () => expect(await hub.destination()).toMatchObject({ delivered: 0, dead: 1, pending: 1 }));
  const [dead] = await hub.messages('record=refused');
  expect((await hub.get(`/v1/messages/${dead.id}`)).requests).toHaveLength(2);

  listener.answer = () => 'ack';
  await hub.post('/v1/messages/requeue', {});
  await hub.post('/v1/destinations/erp/resume');
  await hub.until({ delivered: 2, pending: 0 });
  clock.advance(8 * DAY);
  await inTime(async () => expect(await hub.messages()).toEqual([]));
});
