import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadConfig } from '../../src/config/load.ts';
import { EventReader } from '../../src/ingest/event-reader.ts';
import type { Channel } from '../../src/model/channel.ts';
import { Metrics } from '../../src/monitoring/metrics.ts';
import { EventRetention } from '../../src/subscriber/event-retention.ts';
import { Stream } from '../../src/subscriber/stream.ts';
import { backendSettings } from '../support/backend.ts';
import { orders } from '../support/configs.ts';
import { startListener } from '../support/recording-listener.ts';
import { openLogOf, openStoreOf } from '../support/stores.ts';
import { startTestHub, type TestHub } from '../support/test-hub.ts';

const named = (...names: string[]) => names.map((Name) => ({ id: Name, fields: { Name } }));

/** A hub that has delivered two events, and is stopped. */
async function stoppedHub() {
  const listener = await startListener();
  const hub = await startTestHub(orders(listener.url));
  await hub.publish(named('a', 'b'));
  await hub.idle();
  await hub.stop();
  return { hub, listener };
}

async function lose(hub: TestHub, part: 'log' | 'store') {
  const { kafka, database } = await backendSettings();
  Object.assign(hub.site.backend, part === 'log' ? { kafka } : { database });
  rmSync(join(hub.site.folder, 'data', `${part}.sqlite`), { force: true });
}

/** Appends with no subscriber running, as another node would. */
async function appendBehindItsBack(hub: TestHub, ...names: string[]) {
  const channel = loadConfig(hub.site.file).channels.get('Opportunity') as Channel;
  const log = await (await openLogOf(hub.site)).open(channel.name);
  await log.append(new EventReader(channel, { by: 'client:crm' }, Date.now()).readAll(named(...names)));
  return { channel, log };
}

async function expectRefusal(hub: TestHub, cause: RegExp) {
  await hub.restart();
  const { json } = await hub.request('POST', '/v1/events/Opportunity', named('refused'));
  expect(json).toMatchObject({ status: 503, code: 'log-mismatch', detail: expect.stringMatching(cause) });
  expect((await hub.get('/v1/status')).problems).toContain(json.detail);
}

test('a lost log refuses publishes until it is rebased, and replay IDs then go on rising', async () => {
  const { hub, listener } = await stoppedHub();
  await lose(hub, 'log');
  await expectRefusal(hub, /shorter than it was.*postrider events rebase Opportunity/);
  await hub.post('/v1/events/Opportunity/rebase');
  const [{ replayId }] = await hub.publish(named('c'));
  await hub.idle();
  expect(replayId).toBeGreaterThan(1_000_000);
  expect(listener.values('Id')).toEqual(['a', 'b', 'c']);
  expect((await hub.get('/v1/events/Opportunity')).events).toMatchObject([{ replayId }]);
  expect((await hub.request('GET', '/v1/events/Opportunity?after=2')).status).toBe(410);
  expect((await hub.request('POST', '/v1/events/Opportunity/rebase')).status).toBe(409);
});

test('another log of the same length is told apart', async () => {
  const { hub } = await stoppedHub();
  await lose(hub, 'log');
  await appendBehindItsBack(hub, 'x', 'y');
  await expectRefusal(hub, /other events/);
});

test.each([
  ['oldest', ['a', 'b', 'a', 'b', 'c']],
  ['newest', ['a', 'b', 'c']],
])('a new store does not send an old log again unless told: from %s', async (from, sent) => {
  const { hub, listener } = await stoppedHub();
  await lose(hub, 'store');
  await expectRefusal(hub, /already had events/);
  await hub.post('/v1/events/Opportunity/rebase', { from });
  await hub.idle();
  await hub.publish(named('c'));
  await hub.idle();
  expect(listener.values('Id')).toEqual(sent);
});

test('events that someone else removed before they were processed are noticed', async () => {
  const { hub } = await stoppedHub();
  await (await appendBehindItsBack(hub, 'c', 'd')).log.trim(3);
  await expectRefusal(hub, /removed from it before/);
});

test('retention never removes an event that has not been processed', async () => {
  const { hub, listener } = await stoppedHub();
  const { channel, log } = await appendBehindItsBack(hub, 'c');
  const db = openStoreOf(hub.site);
  await new EventRetention(db, await Stream.open(channel, log, { db, meter: new Metrics() }, AbortSignal.abort())).trim(
    Date.now() + 1000,
  );
  expect(await log.bounds()).toEqual({ start: 2, end: 3 });
  await hub.restart();
  await hub.idle();
  expect(listener.values('Id')).toEqual(['a', 'b', 'c']);
});
