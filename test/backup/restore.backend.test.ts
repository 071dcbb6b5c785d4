import { describe, expect, test } from 'vitest';
import { withSite } from '../../src/cli/backup-site.ts';
import { loadConfig } from '../../src/config/load.ts';
import { DAY, HOUR } from '../../src/model/duration.ts';
import { sql } from '../../src/sql/sql.ts';
import { STORE_MIGRATIONS } from '../../src/store/schema.ts';
import { replayIdsOf, subscribed } from '../salesforce/bayeux-client.ts';
import { CHANGES, range, SHARED } from '../salesforce/site.ts';
import { OPPORTUNITY, orders } from '../support/configs.ts';
import { eventually } from '../support/eventually.ts';
import { ManualClock } from '../support/manual-clock.ts';
import { startListener } from '../support/recording-listener.ts';
import { openStoreOf } from '../support/stores.ts';
import { startTestHub } from '../support/test-hub.ts';
import { backUp, contentsOf, emptySite, eventsAfter, named, restore } from './sites.ts';

const PLAIN = { ...orders(''), destinations: {}, rules: {} };
const many = (count: number, prefix = 'n') => named(...range(1, count).map((number) => prefix + number));

async function restoredHub(file: string, settings: object, options = {}) {
  return startTestHub(settings, { site: await restore(file, await emptySite(settings), options) });
}

async function streamed(hub, channel: string, after: number, count: number) {
  const events = await (await subscribed(hub, channel, after)).take(count);
  return { names: events.map(({ data }) => data.payload.Name), ids: replayIdsOf(events) };
}

test('a hub moves from the embedded default and back, with every row and event', async () => {
  const listener = await startListener();
  const settings = orders(listener.url);
  const first = await startTestHub(settings, { site: await emptySite(settings, 'embedded') });
  await first.post('/v1/destinations/erp/pause');
  await first.process([...many(2500), { id: 'odd', fields: { Name: 'Zoë 🚚 \u2028 "\\\n' } }]);
  const waiting = await first.messages();
  await first.stop();

  const out = await backUp(first.site);
  const there = await restore(out, await emptySite(settings), { move: true });
  const home = await restore(await backUp(there), await emptySite(settings, 'embedded'), { move: true });
  const [before, after] = [await contentsOf(out), await contentsOf(await backUp(home))];
  expect(before.tables.deferred_rows.length).toBeGreaterThan(0);
  const outboxes = before.tables.outboxes.map((row) => ({ ...row, tag: expect.stringContaining(` ${row.tag}`) }));
  expect(after).toEqual({ ...before, tables: { ...before.tables, outboxes } });

  const moved = await startTestHub(settings, { site: there });
  expect(await moved.messages()).toEqual(waiting);
  expect(await moved.process(named('n7', 'new'))).toMatchObject([{ replayId: 2502 }, { replayId: 2503 }]);
  expect(await streamed(moved, SHARED, 2501, 1)).toEqual({ names: ['new'], ids: [2503] });
});

test('a restored embedded store has every index of the original', async () => {
  const original = await startTestHub(PLAIN, { site: await emptySite(PLAIN, 'embedded') });
  await original.stop();
  const restored = await restore(await backUp(original.site), await emptySite(PLAIN, 'embedded'));
  const [before, after] = await Promise.all(
    [original.site, restored].map((site) =>
      openStoreOf(site).read((reader) =>
        reader.query(sql`SELECT sql FROM sqlite_schema WHERE type = 'index' ORDER BY name`),
      ),
    ),
  );
  expect([after, before.length > 10]).toEqual([before, true]);
});

describe('after the original went on', () => {
  test('waiting messages keep their IDs, and new ones get IDs that no listener has met', async () => {
    const listener = await startListener();
    const settings = orders(listener.url);
    const original = await startTestHub(settings);
    await original.post('/v1/destinations/erp/pause');
    await original.process(named('waiting'));
    const file = await backUp(original.site);
    const goOn = async (hub, name: string) => {
      await hub.post('/v1/destinations/erp/resume');
      await hub.process(named(name));
      await hub.until({ pending: 0 });
      return hub;
    };
    await (await goOn(original, 'lost')).stop();
    await (await goOn(await restoredHub(file, settings), 'lost again')).stop();
    const hub = await goOn(await restoredHub(file, settings), 'new');

    const idsOf = (name: string) => listener.accepted.filter(({ fields }) => fields.Name === name).map(({ id }) => id);
    const [waiting, lost, again, fresh] = ['waiting', 'lost', 'lost again', 'new'].flatMap((name) => idsOf(name)[0]);
    expect(idsOf('waiting')).toEqual([waiting, waiting, waiting]);
    expect(new Set([waiting, lost, again, fresh]).size).toBe(4);
    expect((await hub.messages(`after=${waiting}`)).map(({ id }) => id)).toEqual([fresh]);
    const found = [waiting, lost, fresh].map(async (id) => (await hub.request('GET', `/v1/messages/${id}`)).status);
    expect(await Promise.all(found)).toEqual([200, 404, 200]);
  });

  test('kept events keep their replay IDs, new ones are above all that were given, and every ID resumes', async () => {
    const original = await startTestHub(PLAIN);
    await original.process(named('a', 'b'));
    const file = await backUp(original.site);
    await original.process(named('lost 1', 'lost 2'));
    const [earlier] = await (await restoredHub(file, PLAIN)).process(named('lost 3'));

    const hub = await restoredHub(file, PLAIN);
    const early = [await subscribed(hub, CHANGES, 4), await subscribed(hub, SHARED, 4)];
    const [{ replayId }] = await hub.process(named('c'));
    expect(earlier.replayId).toBeGreaterThan(4);
    expect(replayId).toBeGreaterThan(earlier.replayId);
    expect(Object.fromEntries(await eventsAfter(hub))).toEqual({ a: 1, b: 2, c: replayId });
    for (const after of [2, 4, earlier.replayId]) expect(await eventsAfter(hub, after)).toEqual([['c', replayId]]);
    for (const client of early) expect(replayIdsOf(await client.take(1))[0]).toBeGreaterThan(earlier.replayId);
    await hub.restart();
    for (const channel of [CHANGES, SHARED]) {
      expect(await streamed(hub, channel, 1, 2)).toMatchObject({ names: ['b', 'c'], ids: [2, expect.any(Number)] });
      expect((await streamed(hub, channel, 4, 1)).names).toEqual(['c']);
    }
    expect((await hub.channel()).lag).toBe(0);

    const second = await restoredHub(await backUp(hub.site), PLAIN);
    const [last] = await second.process(named('d'));
    expect(Object.fromEntries(await eventsAfter(second))).toEqual({ a: 1, b: 2, c: replayId, d: last.replayId });
    expect((await streamed(second, SHARED, -2, 4)).names).toEqual(['a', 'b', 'c', 'd']);
  });

  test('a channel that was added after the backup jumps too', async () => {
    const file = await backUp((await startTestHub(PLAIN)).site);
    const hub = await restoredHub(file, { ...PLAIN, objects: { Opportunity: OPPORTUNITY, Later: OPPORTUNITY } });
    expect((await hub.process(named('a'), 'Later'))[0].replayId).toBeGreaterThan(1e9);
  });

  test('--move is refused for a backup of a running hub', async () => {
    const file = await backUp((await startTestHub(PLAIN)).site);
    await expect(restore(file, await emptySite(PLAIN), { move: true })).rejects.toThrow('taken while the hub ran');
  });
});

test.each([true, false])('a log that was rebased and trimmed keeps its IDs and expires (move: %s)', async (move) => {
  const clock = new ManualClock();
  const hub = await startTestHub(PLAIN, { clock });
  await hub.process(named('lost'));
  await hub.stop();
  await withSite(loadConfig(hub.site.file), 'write', ({ db }) =>
    db.transaction(async (tx) => tx.run(sql`UPDATE channels SET cursor_event = 'another'`)),
  );
  await hub.restart();
  await hub.post('/v1/events/Opportunity/rebase', { from: 'newest' });
  const [old] = await hub.process(named('old'));
  clock.advance(2 * DAY);
  const [kept] = await hub.process(named('kept'));
  const expires = (on, after: number) =>
    eventually(async () => {
      clock.advance(HOUR / 60);
      expect((await on.request('GET', `/v1/events/Opportunity?after=${after}`)).json.code).toBe('replay-id-expired');
    });
  clock.advance(DAY + HOUR);
  await expires(hub, old.replayId - 1);
  await hub.stop();

  const site = await restore(await backUp(hub.site), await emptySite(PLAIN), { move });
  const restored = await startTestHub(PLAIN, { site, clock });
  const [fresh] = await restored.process(named('fresh'));
  expect(fresh.replayId === kept.replayId + 1).toBe(move);
  const both = { kept: kept.replayId, fresh: fresh.replayId };
  expect(Object.fromEntries(await eventsAfter(restored, old.replayId))).toEqual(both);
  expect(await streamed(restored, SHARED, -2, 2)).toMatchObject({ ids: [3, expect.any(Number)] });
  await expires(restored, old.replayId - 1);
  clock.advance(2 * DAY);
  await expires(restored, old.replayId);
  expect(await eventsAfter(restored, kept.replayId)).toEqual([['fresh', fresh.replayId]]);
});

test('a backup under load has every event that was acknowledged before it, each with one effect', async () => {
  const settings = orders((await startListener()).url);
  const hub = await startTestHub(settings);
  await hub.post('/v1/destinations/erp/pause');
  let acknowledged = (await hub.publish(many(200))).length;
  let publishing = true;
  const load = (async () => {
    while (publishing) acknowledged += (await hub.publish(many(20, `${acknowledged}-`))).length;
  })();
  const before = acknowledged;
  const file = await backUp(hub.site).finally(() => {
    publishing = false;
  });
  await load;

  const { length } = (await contentsOf(file)).events.Opportunity;
  expect(length).toBeGreaterThanOrEqual(before);
  const restored = await restoredHub(file, settings);
  await restored.until({ pending: length });
  const names = async (of) => (await eventsAfter(of)).map(([name]) => name);
  expect(await names(restored)).toEqual((await names(hub)).slice(0, length));
});

test('events that the subscriber had not reached are processed after the restore', async () => {
  const hub = await startTestHub(PLAIN);
  await hub.process(named('a'));
  await hub.stop();
  await withSite(loadConfig(hub.site.file), 'write', async ({ log }) => {
    const channel = await log.open('Opportunity');
    const [{ event }] = await channel.read(0, { events: 1, bytes: 1 });
    await channel.append([{ ...event, ...named('b')[0] }]);
  });
  const restored = await restoredHub(await backUp(hub.site), PLAIN);
  await restored.idle();
  expect(Object.fromEntries(await eventsAfter(restored))).toEqual({ a: 1, b: expect.toSatisfy((id) => id > 1e9) });
});

test('a restore refuses a running hub, a stopped one and a used log, and changes none', async () => {
  const hub = await startTestHub(PLAIN);
  await hub.process(named('a'));
  const file = await backUp(hub.site);
  await expect(restore(file, hub.site)).rejects.toThrow(/Another Postrider is using|A hub is running/);
  await hub.stop();
  await expect(restore(file, hub.site)).rejects.toThrow('This store holds a hub already');
  const other = await emptySite(PLAIN);
  await withSite(loadConfig(hub.site.file), 'read', ({ log }) =>
    expect(restore(file, other, { change: (site) => ({ ...site, log }) })).rejects.toThrow('has other events already'),
  );
  expect(await eventsAfter(await hub.restart())).toEqual([['a', 1]]);
  expect(await eventsAfter(await startTestHub(PLAIN, { site: other }))).toEqual([]);
});

test('no hub starts on a failed restore, which only the same backup can finish', async () => {
  const [hub, stranger] = [await startTestHub(PLAIN), await startTestHub(PLAIN)];
  await hub.process(many(2100));
  await stranger.process(many(2100, 'other'));
  const [file, site] = [await backUp(hub.site), await emptySite(PLAIN)];
  const failingHalfway = (opened) => {
    const open = async (name: string) => {
      const log = await opened.log.open(name);
      const append = log.append.bind(log);
      log.append = (events) => append(events.slice(0, 700)).then(() => Promise.reject(new Error('The disk is full')));
      return log;
    };
    return { ...opened, log: { open } };
  };
  await expect(restore(file, site, { change: failingHalfway })).rejects.toThrow('The disk is full');
  await expect(startTestHub(PLAIN, { site })).rejects.toThrow('A restore into this store has not finished');
  await expect(backUp(site)).rejects.toThrow('holds no hub');
  await expect(restore(await backUp(stranger.site), site)).rejects.toThrow('has other events already');

  const restored = await startTestHub(PLAIN, { site: await restore(file, site) });
  expect(await eventsAfter(restored)).toEqual(await eventsAfter(hub));
});

test("an older store's rows go through later migrations, and those migrations' tables into the next backup", async () => {
  const hub = await startTestHub(PLAIN);
  await hub.process(named('a'));
  const migrations = [
    ...STORE_MIGRATIONS,
    [sql`CREATE TABLE later (id TEXT NOT NULL)`, sql`INSERT INTO later SELECT id FROM records`],
  ];
  const site = await emptySite(PLAIN);
  await restore(await backUp(hub.site), site, { change: (opened) => ({ ...opened, migrations }) });
  await expect(backUp(site)).rejects.toThrow('Use the release that runs the hub');
  const newer = await backUp(site, { migrations });
  expect((await contentsOf(newer)).tables.later).toEqual([{ id: 'a' }]);
  await expect(restore(newer, await emptySite(PLAIN))).rejects.toThrow('written by a newer Postrider');
});
