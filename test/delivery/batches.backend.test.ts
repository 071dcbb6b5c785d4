import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { SECOND } from '../../src/model/duration.ts';
import { Mutex } from '../../src/runtime/mutex.ts';
import { orders } from '../support/configs.ts';
import { eventually } from '../support/eventually.ts';
import { ManualClock } from '../support/manual-clock.ts';
import { type Answer, startListener } from '../support/recording-listener.ts';
import { startTestHub } from '../support/test-hub.ts';

const records = (count: number, prefix = 'r') =>
  Array.from({ length: count }, (_, n) => ({ id: `${prefix}${n}`, fields: { Name: 'x' } }));

test.each([24_000_000, 0])(
  'a record has one message in flight at a time, in order, with a hand-off of %i bytes',
  async (handOffBytes) => {
    const inFlight = new Set<string>();
    const overlaps: string[] = [];
    const listener = await startListener(async (batch) => {
      for (const { fields } of batch) if (inFlight.size === inFlight.add(fields.Id).size) overlaps.push(fields.Id);
      await sleep(1);
      for (const { fields } of batch) inFlight.delete(fields.Id);
      return 'ack';
    });
    const hub = await startTestHub(orders(listener.url), { handOffBytes });
    const events = Array.from({ length: 3000 }, (_, n) => ({
      id: n % 20 === 0 ? 'hot' : `r${n % 300}`,
      fields: { Name: 'x', Amount: n },
    }));
    await hub.publish(events);
    await hub.idle();

    expect(overlaps).toEqual([]);
    expect(Math.max(...listener.requests.map((batch) => batch.length))).toBe(100);
    const byRecord = (rows: [string, number][]) => rows.sort((a, b) => a[0].localeCompare(b[0]));
    expect(byRecord(listener.accepted.map(({ fields }) => [fields.Id, Number(fields.Amount)]))).toEqual(
      byRecord(events.map(({ id, fields }) => [id, fields.Amount])),
    );
  },
);

test.each<Answer>(['nack', 500, 'reset'])(
  'one message among 1,000 that gets %s delays the others by one retry at most',
  async (answer) => {
    const clock = new ManualClock();
    const listener = await startListener((batch) =>
      batch.some(({ fields }) => fields.Id === 'r437') ? answer : 'ack',
    );
    const hub = await startTestHub(orders(listener.url), { clock });
    await hub.publish([...records(1000), { id: 'r437', fields: { Name: 'later' } }]);
    await hub.until({ delivered: 900 });
    await eventually(async () => expect((await hub.messages('record=r437'))[0].attempts).toBe(1));

    clock.advance(16 * SECOND);
    await hub.until({ state: 'up', delivered: 999, pending: 2 });
    const [refused, later] = await eventually(async () => {
      const messages = await hub.messages('state=pending');
      expect(messages[0].attempts).toBe(2);
      return messages;
    });
    expect(later).toMatchObject({ record: 'r437', attempts: 0, waitsFor: refused.id });
    expect(listener.requests.length).toBeLessThan(45);
  },
);

test('splitting stops for the round when nothing succeeds', async () => {
  const clock = new ManualClock();
  const listener = await startListener(() => 'nack');
  const hub = await startTestHub(orders(listener.url), { clock });
  const allTried = (attempts: number) =>
    eventually(async () =>
      expect((await hub.messages()).map((message) => message.attempts)).toEqual(Array(100).fill(attempts)),
    );
  await hub.publish(records(100));
  await allTried(1);
  clock.advance(16 * SECOND);
  await allTried(2);
  expect(listener.requests.length).toBeLessThanOrEqual(18);
});

test('a listener that works one record at a time and times out on full batches is drained all the same', async () => {
  const worker = new Mutex();
  const listener = await startListener((batch) => worker.run(() => sleep(5 * batch.length)).then(() => 'ack'));
  const erp = { timeout: '300ms', retry: { first: '100ms', max: '500ms' } };
  const hub = await startTestHub(orders(listener.url, { erp }));
  await hub.publish(records(400));
  await hub.until({ delivered: 400, pending: 0, dead: 0 });
  expect(listener.requests[0]).toHaveLength(100);
  expect((await hub.destination()).lastError.code).toBe('timeout');
});

test('retries leave half the slots to new messages', async () => {
  const clock = new ManualClock();
  const listener = await startListener(() => 'nack');
  const hub = await startTestHub(orders(listener.url, { erp: { batchSize: 1, concurrency: 4 } }), { clock });
  await hub.publish(records(20, 'old'));
  await eventually(async () =>
    expect((await hub.messages()).filter(({ attempts }) => attempts === 1)).toHaveLength(20),
  );
  await hub.post('/v1/destinations/erp/pause');
  await hub.process(records(20, 'new'));
  clock.advance(16 * SECOND);

  listener.requests.length = 0;
  listener.answer = () => 'hang';
  await hub.post('/v1/destinations/erp/resume');
  await eventually(() => expect(listener.requests).toHaveLength(4));
  expect(listener.requests.map(([{ fields }]) => fields.Id.slice(0, 3)).sort()).toEqual(['new', 'new', 'old', 'old']);
});

test('a destination that hangs holds up no other', async () => {
  const [stuck, well] = [await startListener(() => 'hang'), await startListener()];
  const destinations = {
    erp: { url: stuck.url, object: 'Opportunity' },
    other: { url: well.url, object: 'Opportunity' },
  };
  const hub = await startTestHub(orders('', { destinations, rule: { send: ['erp', 'other'] } }));
  await hub.publish(records(2000));
  await hub.until({ delivered: 2000 }, 'other');
  expect(await hub.destination()).toMatchObject({ pending: 2000 });
});

test('a fresh install gives its messages other IDs', async () => {
  const listener = await startListener();
  for (const _ of [1, 2]) {
    const hub = await startTestHub(orders(listener.url));
    await hub.publish(records(1));
    await hub.idle();
  }
  const [first, second] = listener.accepted.map(({ id }) => id);
  expect(first).toMatch(/^04l[a-zA-Z0-9]{15}$/);
  expect(second).not.toBe(first);
});

test('a batch is split even if the listener takes seconds to refuse it', async () => {
  const clock = new ManualClock();
  const realNow = performance.now.bind(performance);
  let skipped = 0;
  const spy = vi.spyOn(performance, 'now').mockImplementation(() => realNow() + skipped);
  onTestFinished(() => spy.mockRestore());
  const listener = await startListener((batch) => {
    if (batch.every(({ fields }) => fields.Id !== 'r2')) return 'ack';
    skipped += 4 * SECOND;
    return 'nack';
  });
  const hub = await startTestHub(orders(listener.url), { clock });
  await hub.publish(records(4));
  await eventually(async () => expect((await hub.messages('record=r2'))[0]?.attempts).toBe(1));
  clock.advance(16 * SECOND);
  await hub.until({ delivered: 3, pending: 1 });
});
