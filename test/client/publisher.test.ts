import { inspect } from 'node:util';
import { expect, test, vi } from 'vitest';
import { Publisher } from '../../src/client/index.ts';
import { scriptedServer } from '../support/http-server.ts';

const JSON_TYPE = { 'content-type': 'application/json' };
const numbered = (count) => Array.from({ length: count }, (_, id) => ({ id, fields: {} }));

/** Accepts every request that `interfere` leaves unanswered by returning nothing. */
async function start(interfere = () => undefined, options = {}) {
  const stored = [];
  const { url, requests, server } = await scriptedServer((response, { body }, count) => {
    const events = JSON.parse(body);
    if (interfere(response, events, count)) return;
    const receipts = events.map((event) => ({ eventId: event.eventId, id: event.id, replayId: stored.push(event) }));
    response.writeHead(202, JSON_TYPE).end(JSON.stringify({ events: receipts }));
  });
  const publisher = new Publisher({ url, secret: 'hunter2', ...options });
  const publish = (events) => Promise.allSettled(events.map((event) => publisher.publish('Opportunity', event)));
  return { publisher, publish, requests, stored, server };
}

test('events go in batches and in order, each with an event ID of its own', async () => {
  const { publish, requests, stored } = await start();
  const results = await publish(numbered(5000));
  expect(requests).toHaveLength(3);
  expect(stored.map(({ id }) => id)).toEqual([...Array(5000).keys()]);
  expect(results.map(({ value }) => value.eventId)).toEqual([...new Set(stored.map(({ eventId }) => eventId))]);
});

test('a lost answer, a hang and a busy hub are retried with the same bytes, and later events wait', async () => {
  const troubles = [
    (response) => response.destroy(),
    () => true,
    (response) => response.writeHead(503, { 'retry-after': '1' }).end(),
  ];
  const onRetry = vi.fn();
  const { publish, requests, stored } = await start((response, _, count) => troubles[count - 1]?.(response), {
    timeout: 1000,
    onRetry,
  });
  const first = publish([{ id: 'first' }]);
  await vi.waitUntil(() => requests.length > 0);
  await Promise.all([first, publish([{ id: 'second' }])]);
  expect(requests.slice(0, 4).map(({ body }) => body)).toEqual(Array(4).fill(requests[0].body));
  expect(stored.map(({ id }) => id)).toEqual(['first', 'second']);
  expect(onRetry.mock.calls[2][1]).toBe(1000);
});

test('when retries run out, every waiting event fails, so that none overtakes another', async () => {
  const { publish, stored } = await start((response, [{ id }]) => id === 0 && response.destroy(), { retryFor: 50 });
  const results = await publish(numbered(2001));
  expect(new Set(results.map(({ reason }) => reason.code))).toEqual(new Set(['unreachable']));
  expect(stored).toEqual([]);
  expect((await publish([{ id: 'later' }]))[0].status).toBe('fulfilled');
});

test("a proxy's size limit splits the batch, and fails only an event that cannot pass alone", async () => {
  const { publish, stored } = await start(
    (response, events) => JSON.stringify(events).length > 300 && response.writeHead(413).end(),
  );
  const results = await publish(numbered(20).with(7, { fields: { Name: 'x'.repeat(300) } }));
  expect(results[7].reason.code).toBe('too-large');
  expect(stored.map(({ id }) => id)).toEqual([...Array(20).keys()].toSpliced(7, 1));
});

test.each([200, 302, 404])('status %i from something that is not a hub is a failure, with no retry', async (status) => {
  const { publish, requests } = await start((response) => response.writeHead(status, { location: '/' }).end('hello'));
  expect((await publish(numbered(1)))[0].reason.message).toContain("Check the publisher's url");
  expect(requests).toHaveLength(1);
});

test('values that JSON would turn into null are refused', async () => {
  const { publish } = await start();
  const results = await publish([Number.NaN, 1 / 0, new Date('never')].map((Amount) => ({ fields: { Amount } })));
  expect(results.map(({ reason }) => reason.field)).toEqual(['Amount', 'Amount', 'Amount']);
});

test.each([
  [20_000, 0, 4001],
  [100, 500_000, 8],
])('publishAll reads only a little ahead of the hub: %i events of %i characters', async (count, size, most) => {
  const { publisher, stored } = await start();
  let lead = 0;
  function* events() {
    for (let id = 0; id < count; id++) {
      lead = Math.max(lead, id - stored.length);
      yield { id, fields: { Name: 'x'.repeat(size) } };
    }
  }
  expect(await publisher.publishAll('Opportunity', events())).toBe(count);
  expect(stored).toHaveLength(count);
  expect(lead).toBeLessThanOrEqual(most);
});

test('publishAll sends nothing after a request that failed', async () => {
  const { publisher, stored } = await start((response, _, count) => count === 2 && response.writeHead(403).end());
  await expect(publisher.publishAll('Opportunity', numbered(20_000))).rejects.toThrow('403');
  expect(stored).toHaveLength(2000);
});

test('mistaken options are refused at once, and the secret is never printed', () => {
  expect(() => new Publisher({ url: 'localhost:8080', secret: 'a' })).toThrow('url');
  expect(() => new Publisher({ url: 'http://localhost', secret: undefined })).toThrow('secret');
  expect(inspect(new Publisher({ url: 'http://localhost', secret: 'hunter2' }))).not.toContain('hunter2');
});
