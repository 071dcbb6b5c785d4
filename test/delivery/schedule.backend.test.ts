import { describe, expect, test } from 'vitest';
import { DAY, HOUR, MINUTE, SECOND } from '../../src/model/duration.ts';
import { orders } from '../support/configs.ts';
import { eventually } from '../support/eventually.ts';
import { ManualClock } from '../support/manual-clock.ts';
import { type Answer, startListener } from '../support/recording-listener.ts';
import { startTestHub } from '../support/test-hub.ts';

async function start(answer: Answer, erp = {}) {
  const clock = new ManualClock();
  const listener = await startListener(() => answer);
  const hub = await startTestHub(orders(listener.url, { erp }), { clock });
  const started = clock.now();
  /** Waits for a record's first message to have had this many tries. */
  const tried = (record: string, attempts: number) =>
    eventually(async () => {
      const [message] = await hub.messages(`record=${record}`);
      expect(message?.attempts).toBe(attempts);
      return message;
    });
  const publish = (...ids: string[]) =>
    hub.process(ids.map((id) => ({ id, fields: { Name: `${id} at ${clock.now()}` } })));
  const recover = () => Object.assign(listener, { answer: () => 'ack' });
  /** Fails three first tries, which is an outage. */
  const takeDown = async () => {
    for (const id of ['d1', 'd2', 'd3']) await publish(id).then(() => tried(id, 1));
    await hub.until({ state: 'down' });
  };
  return { clock, listener, hub, started, tried, publish, recover, takeDown };
}

test.each<Answer>(['nack', 503])(
  'a message that gets %s is tried on the default schedule, dies after 24 h and is re-queued',
  async (answer) => {
    const { clock, listener, hub, started, tried, publish, recover } = await start(answer);
    await publish('a');
    const tries = [0];
    let message = await tried('a', 1);
    while (message.state === 'pending') {
      expect(message.deadline).toBe(new Date(started + DAY).toISOString());
      clock.advanceTo(Date.parse(message.nextAttemptAt));
      tries.push(clock.now() - started);
      message = await tried('a', tries.length);
    }

    const waits = tries.slice(1).map((time, index) => time - tries[index]);
    const planned = waits.map((_, index) => [15, 30, 60, 120, 240, 480, 960, 1920][index] * SECOND || HOUR);
    expect(
      waits.filter((wait, index) => Math.abs(wait / planned[index] - 1) > 0.051 || wait < 15 * SECOND || wait > HOUR),
    ).toEqual([]);
    expect(tries.at(-2)).toBeLessThan(DAY);
    expect(tries.at(-1)).toBeGreaterThanOrEqual(DAY);
    expect(message).toMatchObject({ state: 'dead', nextAttemptAt: null });
    expect(listener.requests).toHaveLength(tries.length);

    clock.advance(365 * DAY);
    recover();
    expect(await hub.post('/v1/messages/requeue', { ids: [message.id] })).toEqual({ count: 1 });
    await hub.until({ dead: 0, pending: 0, delivered: 1 });
    expect(listener.accepted).toHaveLength(1);
    expect(new Set(listener.requests.flat().map(({ id }) => id))).toEqual(new Set([message.id]));
    expect((await hub.get(`/v1/messages/${message.id}`)).requests).toHaveLength(tries.length + 1);
  },
);

test('a re-queued message has a new schedule and a new deadline', async () => {
  const { clock, hub, tried, publish } = await start('nack');
  await publish('a').then(() => tried('a', 1));
  clock.advance(DAY);
  await hub.until({ dead: 1 });
  await hub.post('/v1/messages/requeue', {});
  const message = await tried('a', 3);
  expect(Date.parse(message.deadline) - clock.now()).toBe(DAY);
  expect(Date.parse(message.nextAttemptAt) - clock.now()).toBeLessThan(16 * SECOND);
});

test.each([
  ['600', 10 * MINUTE],
  ['86400', HOUR],
])('Retry-After: %s is honoured up to the cap', async (seconds, wait) => {
  const { clock, tried, publish } = await start({ status: 429, headers: { 'retry-after': seconds } });
  await publish('a');
  expect(Date.parse((await tried('a', 1)).nextAttemptAt) - clock.now()).toBe(wait);
});

test('time paused does not count towards the deadline', async () => {
  const { clock, hub, started, tried, publish } = await start('nack');
  await publish('a').then(() => tried('a', 1));
  await hub.post('/v1/destinations/erp/pause');
  await publish('b');
  clock.advance(3 * DAY);
  await hub.restart();
  expect(await hub.messages()).toMatchObject([
    { attempts: 1 },
    { attempts: 0, nextAttemptAt: null, reason: 'erp is paused.' },
  ]);
  await hub.post('/v1/destinations/erp/resume');
  expect(await tried('a', 2)).toMatchObject({ state: 'pending', deadline: new Date(started + 4 * DAY).toISOString() });
});

describe('a destination that is down', () => {
  test('gets one message a first delay, untried ones first, and all the rest at once when it is back', async () => {
    const { clock, listener, hub, tried, publish, recover, takeDown } = await start(503);
    await takeDown();
    await publish(...Array.from({ length: 500 }, (_, n) => `w${n}`));
    expect((await hub.messages('record=w9'))[0].reason).toMatch(/^erp is down\. .*503/);
    for (const id of ['w0', 'w1', 'w2']) {
      clock.advance(15 * SECOND);
      await tried(id, 1);
    }
    expect(listener.requests.map((batch) => batch.map(({ fields }) => fields.Id).join())).toEqual([
      'd1',
      'd2',
      'd3',
      'w0',
      'w1',
      'w2',
    ]);

    recover();
    clock.advance(15 * SECOND);
    await hub.until({ state: 'up', pending: 0, delivered: 503 });
  });

  test('is found to be back by new traffic, which brings forward what had backed off', async () => {
    const { clock, hub, tried, publish, recover, takeDown } = await start(503);
    await takeDown();
    for (let attempts = 2; attempts < 6; attempts++) {
      for (const _ of [1, 2, 3]) {
        const before = (await hub.messages()).reduce((sum, message) => sum + message.attempts, 0);
        clock.advance(5 * MINUTE);
        await eventually(async () =>
          expect((await hub.messages()).reduce((sum, message) => sum + message.attempts, 0)).toBe(before + 1),
        );
      }
    }
    recover();
    await publish('new');
    clock.advance(15 * SECOND);
    await tried('new', 1);
    await hub.until({ state: 'up', pending: 0 });
  });

  test.each([
    ['/v1/messages/retry', {}],
    ['/v1/destinations/erp/resume', {}],
  ])('is probed at once by %s', async (path, body) => {
    const { hub, recover, takeDown } = await start(401);
    await takeDown();
    recover();
    await hub.post(path, body);
    await hub.until({ state: 'up', pending: 0, delivered: 3 });
  });

  test('makes dead what has waited 24 h, tried or not, and nothing younger', async () => {
    const { clock, listener, hub, tried, publish, recover, takeDown } = await start(503);
    await takeDown();
    await hub.process(Array.from({ length: 6000 }, (_, n) => ({ id: `old${n % 5999}`, fields: { Name: `v${n}` } })));
    clock.advance(15 * SECOND);
    await tried('old0', 1);
    clock.advance(12 * HOUR);
    await tried('old1', 1);
    await publish('young');
    await hub.restart();
    await tried('old2', 1);
    expect(await hub.destination()).toMatchObject({ dead: 0, pending: 6004 });

    clock.advance(12 * HOUR);
    await hub.until({ dead: 6002, held: 1, pending: 1 });
    expect(listener.requests.length).toBeLessThan(10);
    expect((await hub.messages('record=old5000'))[0]).toMatchObject({ state: 'dead', code: 'busy', attempts: 0 });

    recover();
    expect(await hub.post('/v1/messages/requeue', { destination: 'erp' })).toEqual({ count: 6002 });
    await hub.until({ state: 'up', dead: 0, held: 0, pending: 0 });
    expect(listener.accepted).toHaveLength(6004);
    expect(listener.accepted.filter(({ fields }) => fields.Id === 'old0').map(({ fields }) => fields.Name)).toEqual([
      'v0',
      'v5999',
    ]);
  });

  test("leaves no deadline running for a message that waits behind a busy record's dead letter", async () => {
    const { clock, listener, hub, tried, takeDown } = await start(503);
    await takeDown();
    const versions = Array.from({ length: 101 }, (_, n) => ({ id: 'hot', fields: { Name: `v${n}` } }));
    await hub.process([{ id: 'probe', fields: { Name: 'x' } }, ...versions]);
    for (const id of ['probe', 'hot']) {
      clock.advance(15 * SECOND);
      await tried(id, 1);
    }
    clock.advance(DAY);
    await hub.until({ dead: 5, held: 100 });

    listener.answer = (batch) => (batch.some(({ fields }) => fields.Name === 'v100') ? 'nack' : 'ack');
    await hub.post('/v1/messages/requeue', { destination: 'erp' });
    await eventually(async () => expect((await hub.messages('record=hot')).at(-1).attempts).toBe(1));
    expect(await hub.destination()).toMatchObject({ dead: 0, pending: 1 });
  });

  test('gets its waiting messages at a mended URL', async () => {
    const { hub, takeDown } = await start(404);
    await takeDown();
    const mended = await startListener();
    await hub.restart(orders(mended.url));
    await hub.post('/v1/messages/retry', {});
    await hub.until({ state: 'up', delivered: 3 });
    expect(mended.accepted).toHaveLength(3);
  });
});
