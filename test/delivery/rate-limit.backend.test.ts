import { expect, test } from 'vitest';
import { orders } from '../support/configs.ts';
import { eventually } from '../support/eventually.ts';
import { ManualClock } from '../support/manual-clock.ts';
import { startListener } from '../support/recording-listener.ts';
import { startTestHub } from '../support/test-hub.ts';

const deals = (...names) => names.map((Name) => ({ fields: { Name } }));

test('a wait for the rate limit is no timeout, and a pause stops what waits', async () => {
  const [listener, clock] = [await startListener(), new ManualClock()];
  const erp = { rateLimit: '2/h', batchSize: 1, timeout: '10s' };
  const hub = await startTestHub(orders(listener.url, { erp }), { clock });
  await hub.process(deals(...'abcdef'));
  await hub.until({ delivered: 2 });
  clock.advance(3_600_000);
  await hub.until({ delivered: 4, lastError: null });

  await hub.post('/v1/destinations/erp/pause');
  await hub.process(deals('g'));
  clock.advance(3_600_000);
  await hub.process(deals('h'));
  expect(listener.requests).toHaveLength(4);
  await hub.post('/v1/destinations/erp/resume');
  await hub.until({ delivered: 6, pending: 2 });
});

test('the requests that split a refused batch keep to the limit too', async () => {
  const clock = new ManualClock();
  const times = [];
  const listener = await startListener((batch) => {
    times.push(clock.now());
    return batch.some(({ fields }) => fields.Name === 'c') ? 'nack' : 'ack';
  });
  const hub = await startTestHub(orders(listener.url, { erp: { rateLimit: '1/m' } }), { clock });
  await hub.process(deals(...'abcdefgh'));
  await eventually(async () => {
    clock.advance(20_000);
    expect((await hub.destination()).delivered).toBe(7);
  });
  // A request reaches the listener a little after it starts, so the limit is checked over the whole run.
  expect(times.length).toBeGreaterThan(4);
  expect(times.at(-1) - times[0]).toBeGreaterThanOrEqual((times.length - 2) * 60_000);
});
