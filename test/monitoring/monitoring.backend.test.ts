import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { MINUTE } from '../../src/model/duration.ts';
import { rationed } from '../../src/monitoring/rationed.ts';
import { order, ordersFrom, startDeadHub, VIEWER } from '../console/trouble.ts';
import { orders, SECRETS } from '../support/configs.ts';
import { eventually } from '../support/eventually.ts';
import { ManualClock } from '../support/manual-clock.ts';
import { startListener } from '../support/recording-listener.ts';
import { startTestHub, type TestHub } from '../support/test-hub.ts';

function shows(hub: TestHub, samples: Record<string, number>) {
  return eventually(async () => {
    const lines = (await hub.get('/metrics')).split('\n').filter((line) => /^\w/.test(line));
    const values = lines.map((line) => /^postrider_(.*) (\S+)$/.exec(line) as string[]);
    expect(Object.fromEntries(values.map(([, name, value]) => [name, Number(value)]))).toMatchObject(samples);
  });
}

test('probes need no token, and metrics need an admin or a read-only client', async () => {
  const { hub } = await startDeadHub([order(1)]);
  const statusOf = async (path: string, token = '') =>
    (await hub.request('GET', path, undefined, { authorization: token && `Bearer ${token}` })).status;
  expect([await statusOf('/healthz'), await statusOf('/readyz'), await statusOf('/metrics')]).toEqual([200, 200, 401]);
  expect([await statusOf('/metrics', SECRETS.crm), await statusOf('/metrics', VIEWER)]).toEqual([403, 200]);
});

test('metrics follow messages from publish to dead letter to delivery', async () => {
  const { hub, listener } = await startDeadHub(ordersFrom(1, 3));
  await shows(hub, {
    'events_published_total{channel="Opportunity"}': 3,
    'events_applied_total{channel="Opportunity"}': 3,
    'publish_duration_seconds_count{channel="Opportunity"}': 1,
    'messages{destination="erp",state="dead"}': 3,
    'messages_delivered_total{destination="erp"}': 0,
    'requests_failed_total{destination="erp",code="nack"}': listener.requests.length,
    problems: 1,
  });
  listener.answer = () => 'ack';
  await hub.post('/v1/messages/requeue');
  await shows(hub, {
    'messages{destination="erp",state="dead"}': 0,
    'messages_delivered_total{destination="erp"}': 3,
    'delivery_latency_seconds_count{destination="erp"}': 1,
    problems: 0,
  });
});

test('a message that waits for its retry is pending, and is due only once its time has come', async () => {
  const clock = new ManualClock();
  const listener = await startListener(() => 'nack');
  const hub = await startTestHub(orders(listener.url, { erp: { retry: { first: '10m', max: '10m' } } }), { clock });
  const ages = (pending: number, due: number) =>
    shows(hub, {
      'oldest_pending_age_seconds{destination="erp"}': pending,
      'oldest_due_age_seconds{destination="erp"}': due,
    });
  await hub.publish(order(1));
  await eventually(async () => expect(await hub.messages()).toMatchObject([{ attempts: 1 }]));
  await hub.post('/v1/destinations/erp/pause');
  clock.advance(MINUTE);
  await ages(60, 0);
  clock.advance(11 * MINUTE);
  await hub.process(order(2));
  await ages(720, 120);
  await hub.post('/v1/messages/discard', { record: 'opp-1' });
  clock.advance(MINUTE);
  await ages(60, 60);
});

test('the log leads from an event ID to its notification ID, and names what was set aside', async () => {
  const lines: object[] = [];
  const logger = pino({ level: 'debug' }, { write: (line) => void lines.push(JSON.parse(line)) });
  const listener = await startListener(() => (listener.requests.length > 1 ? 'ack' : 'nack'));
  const hub = await startTestHub(orders(listener.url, { erp: { retry: { first: '10ms' } } }), { logger });
  const [{ replayId }] = await hub.publish([
    { ...order(1), eventId: 'first' },
    { ...order(1, { Amount: 1 }), change: 'create', eventId: 'clash' },
  ]);
  await hub.until({ delivered: 1 });
  const [{ id }] = listener.accepted;
  const expected = [
    { level: 20, eventId: 'first', replayId },
    { level: 40, eventId: 'clash', code: 'duplicate-id' },
    { level: 40, notificationIds: [id], replayIds: [replayId], code: 'nack' },
    { level: 20, notificationId: id, replayId, msg: 'Delivered a message to erp.' },
  ];
  await eventually(() =>
    expect(lines).toEqual(expect.arrayContaining(expected.map((line) => expect.objectContaining(line)))),
  );
});

test('rationed work is shared while it runs, and reused in proportion to its cost', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  let runs = 0;
  const ask = rationed<void, number>(20, () => new Promise((resolve) => setTimeout(resolve, 100, ++runs)));
  const answers = [];
  for (const wait of [50, 1900, 100, 100]) {
    answers.push(ask());
    await vi.advanceTimersByTimeAsync(wait);
  }
  expect(await Promise.all(answers)).toEqual([1, 1, 1, 2]);
});
