import { describe, expect, test } from 'vitest';
import { describeSamples, sampleSources } from '../../src/cli/sample-sources.ts';
import { loadConfig } from '../../src/config/load.ts';
import { freePorts } from '../services/free-ports.ts';
import { queryOnce } from '../services/postgres.ts';
import { runCli, serveProcess } from '../support/cli.ts';
import { newSite, OPPORTUNITY, orders } from '../support/configs.ts';
import { eventually } from '../support/eventually.ts';
import { startListener } from '../support/recording-listener.ts';
import { startTestHub } from '../support/test-hub.ts';
import { change, UNCHANGED } from './debezium-messages.ts';
import { alerts, deal, shopStatus, untilShop, upstreamTopic } from './upstream-topic.ts';

async function setUp(source: object = {}, { partitions = 1, ...settings }: Record<string, unknown> = {}) {
  const topic = await upstreamTopic({ partitions: partitions as number });
  const listener = await startListener();
  const config = (more: object = {}, rest: object = {}) =>
    orders(listener.url, { sources: topic.sources({ ...source, ...more }), ...(settings as object), ...rest });
  return { topic, listener, config, start: () => startTestHub(config()) };
}

describe('a topic of native events', () => {
  test('is read from its earliest retained event, on an embedded hub too, and goes on after a restart', async () => {
    const { topic, listener, start } = await setUp({}, { kafka: undefined, database: undefined });
    await topic.put(deal('a', 'trimmed'), deal('a', 'one', { undeclared: 1 }), null);
    await topic.trim(1);
    const hub = await start();
    await untilShop(hub, { taken: 1, lag: 0 });
    await hub.stop();
    await topic.put(deal('a', 'two'));
    await untilShop(await hub.restart(), { taken: 2, unread: 0, problems: [] });
    expect(listener.values('Name')).toEqual(['one', 'two']);
    expect(await alerts(hub, 'source-gap')).toEqual([]);
  });

  test('holds what needs a field that has never come, and takes it for null once it has', async () => {
    const { topic, listener, start } = await setUp({ without: ['Amount', 'OrderNumber__c'] });
    await topic.put({ id: 'a', fields: { Name: 'misnamed', stage_name: 'Won' } });
    const hub = await start();
    await untilShop(hub, { taken: 1, missing: ['Opportunity.StageName'] });
    expect(await hub.messages()).toMatchObject([{ state: 'held', reason: expect.stringContaining('StageName') }]);
    await topic.put(deal('b', 'whole'), { id: 'c', fields: { Name: 'sparse' } });
    await untilShop(hub, { taken: 3, missing: [] });
    expect(listener.values('Name')).toEqual(['whole', 'sparse']);
  });

  test('has no second effect when it is read again', async () => {
    const { topic, listener, start } = await setUp();
    await topic.put({ fields: deal('', 'no ID').fields }, deal('a', 'one'), deal('a', 'two'));
    const hub = await start();
    await untilShop(hub, { taken: 3 });
    await hub.stop();
    await queryOnce(String(hub.site.backend.database), 'DELETE FROM sources');
    await untilShop(await hub.restart(), { taken: 3 });
    expect(listener.values('Name').sort()).toEqual(['no ID', 'one', 'two']);
    expect(await hub.channel()).toMatchObject({ applied: 3, repeats: 3 });
  });

  test('saves no position once it has lost its ownership', async () => {
    const { topic, start } = await setUp();
    const hub = await start();
    await untilShop(hub, { lag: 0 });
    const takeOver = "UPDATE owners SET epoch = epoch + 1 WHERE resource = 'source shop'";
    await queryOnce(String(hub.site.backend.database), takeOver);
    await topic.put(deal('a', 'one'));
    await untilShop(hub, { taken: 1 });
    expect(await hub.channel()).toMatchObject({ applied: 1, repeats: 1 });
  });

  test('loses and doubles nothing when the hub is killed again and again', async () => {
    const { topic, config } = await setUp({}, { partitions: 3, destinations: {}, rules: {} });
    // A node that comes back on its port takes its jobs back at once.
    const [port] = await freePorts(1);
    const file = (await newSite()).write(config({}, { listen: { port } }));
    const total = 30_000;
    for (let start = 0; start < total; start += 1000) {
      await topic.put(...Array.from({ length: 1000 }, (_, index) => ({ fields: { Name: `${start + index}` } })));
    }
    for (const applied of [1, 12_000]) {
      const hub = await serveProcess(file);
      await eventually(async () => expect((await hub.channel()).applied).toBeGreaterThanOrEqual(applied));
      await hub.kill('SIGKILL');
    }
    const hub = await serveProcess(file);
    await untilShop(hub, { taken: total });
    expect(await hub.channel()).toMatchObject({ applied: total, setAside: 0 });
  });

  test("keeps a key's order when partitions are added, and finds them while it runs", async () => {
    const { topic, listener, start } = await setUp({}, { partitions: 2 });
    const hub = await start();
    await untilShop(hub, { lag: 0 });
    await hub.stop();
    const names = Array.from({ length: 60 }, (_, index) => String(index));
    const padding = 'x'.repeat(100_000);
    for (const name of names) await topic.send({ partition: 1, value: deal('a', name, { padding }) });
    await topic.grow(3);
    await topic.send({ partition: 2, value: deal('a', 'moved') });
    await untilShop(await hub.restart(), { taken: 61 });
    await topic.grow(5);
    await topic.send({ partition: 4, value: deal('a', 'moved again') });
    await untilShop(hub, { taken: 62 });
    expect(listener.values('Name')).toEqual([...names, 'moved', 'moved again']);
  });

  test('raises an alert when retention has overtaken it, and goes on', async () => {
    const { topic, listener, start } = await setUp();
    await topic.put(deal('a', 'read'));
    const hub = await start();
    await untilShop(hub, { taken: 1 });
    await hub.stop();
    await topic.put(deal('b', 'lost'), deal('c', 'lost'), deal('d', 'kept'));
    await topic.trim(3);
    await untilShop(await hub.restart(), { taken: 2 });
    expect(listener.values('Name')).toEqual(['read', 'kept']);
    expect(await alerts(hub, 'source-gap')).toMatchObject([{ Subject__c: 'shop', Count__c: 2 }]);
  });

  test('raises an alert when it was made again, even if it has grown past the old position', async () => {
    const { topic, listener, start } = await setUp();
    await topic.put(deal('a', 'old'));
    const hub = await start();
    await untilShop(hub, { taken: 1 });
    await hub.stop();
    await topic.delete();
    await topic.create();
    await topic.put(deal('a', 'first'), deal('a', 'second'));
    await untilShop(await hub.restart(), { taken: 3 });
    expect(listener.values('Name')).toEqual(['old', 'first', 'second']);
    expect(await alerts(hub, 'source-gap')).toMatchObject([{ Text__c: expect.stringContaining('made again') }]);
  });

  test('shows on every node that it is gone, and is read when it is back', async () => {
    const { topic, listener, config, start } = await setUp();
    const first = await start();
    const second = await startTestHub(config(), { site: first.site });
    await untilShop(second, { lag: 0 });
    await topic.delete();
    for (const hub of [first, second]) {
      await untilShop(hub, { state: 'failing', fault: expect.stringContaining('does not exist') });
      expect((await hub.get('/v1/status')).problems.join()).toContain('The source shop cannot read');
    }
    await topic.create();
    await topic.put(deal('a', 'back'), 'not JSON');
    for (const hub of [first, second]) {
      await untilShop(hub, { state: 'reading', taken: 1, unread: 1 });
      expect(await hub.post('/v1/sources/shop/unread/retry', { all: true })).toEqual({
        count: 0,
        failed: 1,
        waiting: 0,
      });
    }
    expect(listener.values('Name')).toEqual(['back']);
  });
});

describe('an event that cannot be read', () => {
  const textAmount = { objects: { Opportunity: { fields: { ...OPPORTUNITY.fields, Amount: 'text' } } } };

  test('is kept with its reason while the source goes on, for the command line to retry or discard', async () => {
    const { topic, listener, config, start } = await setUp();
    await topic.put(deal('a', 'mendable', { Amount: 'much' }), Buffer.from([0, 0, 255]), deal('b', 'good'));
    const hub = await start();
    await untilShop(hub, { taken: 1, unread: 2 });
    expect(await alerts(hub, 'set-aside')).toMatchObject([{ Subject__c: 'shop', Count__c: 2 }]);
    const cli = (...args: string[]) => runCli(['sources', ...args], { hub });
    expect((await cli('list')).stdout).toMatch(/shop +kafka +reading +1 +0 +2[^!]*! The source shop could not read 2/);
    expect((await cli('unread', 'shop')).stdout).toMatch(/1 +0@0 .*Amount must be a number.*\n2 +0@1 .*Avro/);
    expect(await cli('retry', 'shop', '1')).toMatchObject({ code: 1, stdout: 'Took in 0 events.\n' });

    await hub.restart(config({}, textAmount));
    expect(await cli('retry', 'shop', '1')).toMatchObject({ code: 0, stdout: 'Took in 1 event.\n' });
    expect((await cli('discard', 'shop', '--all')).stderr).toContain('add --yes');
    expect((await cli('discard', 'shop', '--all', '--yes')).stdout).toBe('Discarded 1 unread event.\n');
    expect((await cli('unread', 'shoq')).stderr).toContain('Did you mean shop?');
    await untilShop(hub, { unread: 0 });
    expect(listener.values('Name')).toEqual(['good', 'mendable']);
  });

  test('is retried only where that takes no record backwards', async () => {
    const { topic, listener, config, start } = await setUp();
    const bad = (id: string, name: string) => deal(id, name, { Amount: 'much' });
    await topic.put(bad('a', 'a1'), deal('a', 'a2'), deal('b', 'b1'), bad('b', 'b2'), bad('b', 'b3'));
    await topic.put(bad('c', 'c1'), bad('c', 'c2'), bad('d', 'd1'));
    const hub = await start();
    await untilShop(hub, { unread: 6 });
    await hub.process(deal('d', 'd2'));
    await hub.restart(config({}, textAmount));
    const retry = (choice: object) => hub.post('/v1/sources/shop/unread/retry', choice);
    expect(await retry({ ids: [2, 5] })).toMatchObject({ count: 2 });
    expect(await retry({ all: true })).toEqual({ count: 1, failed: 3, waiting: 0 });
    await hub.idle();
    expect(listener.values('Name').sort()).toEqual(['a2', 'b1', 'b2', 'b3', 'c2', 'd2']);
    const { events } = await hub.get('/v1/sources/shop/unread');
    expect(events.map(({ reason }) => /(\w) has changed since/.exec(reason)?.[1])).toEqual(['a', 'c', 'd']);
  });

  test('fills in, when it is overtaken, the fields that the record still lacks', async () => {
    const { topic, listener, config, start } = await setUp();
    await topic.put(deal('a', 'old', { Amount: 'much' }), { id: 'a', change: 'update', fields: { Name: 'new' } });
    const hub = await start();
    await untilShop(hub, { taken: 1, unread: 1 });
    expect(listener.accepted).toEqual([]);
    await hub.restart(config({}, textAmount));
    await hub.post('/v1/sources/shop/unread/retry', { all: true });
    await eventually(() => expect(listener.accepted).toMatchObject([{ fields: { Name: 'new', Amount: 'much' } }]));
  });
});

describe("a topic of Debezium's changes", () => {
  const debezium = { format: 'debezium', map: { Name: 'title' }, without: ['Amount', 'OrderNumber__c'] };
  const sent = (op: string, lsn: number, id: number, title: string, StageName = 'Open') => ({
    key: { id },
    value: change(op, lsn, { id, title, StageName }),
  });

  test('loads a snapshot in silence, but takes one that differs for a missed change', async () => {
    const { topic, listener, start } = await setUp(debezium);
    await topic.send(sent('r', 10, 1, 'a'), sent('r', 10, 2, 'b'), sent('r', 90, 1, 'a'), sent('r', 90, 2, 'missed'));
    // This transaction was open while the snapshot was taken.
    await topic.send(sent('u', 80, 1, 'overlapping'));
    await untilShop(await start(), { taken: 5 });
    expect(listener.values('Name').sort()).toEqual(['missed', 'overlapping']);
  });

  test('takes no record backwards when changes come again', async () => {
    const { topic, listener, start } = await setUp(debezium);
    const tombstone = { key: { id: 1 }, value: null };
    const changes = [
      sent('r', 5, 1, 'loaded'),
      sent('u', 10, 1, 'one'),
      sent('d', 20, 1, ''),
      tombstone,
      sent('c', 30, 1, 'two'),
    ];
    await topic.send(...changes, ...changes, sent('u', 25, 1, 'forgotten'), sent('u', 40, 1, 'three', UNCHANGED));
    const hub = await start();
    await untilShop(hub, { taken: 10 });
    expect(listener.values('Name')).toEqual(['one', 'two', 'three']);
    expect(listener.values('StageName')).toEqual(['Open', 'Open', 'Open']);
    expect(await hub.channel()).toMatchObject({ repeats: 4, stale: 1, setAside: 0 });
  });

  test("waits for the delete in another partition before it gives a changed key the old one's long values", async () => {
    const { topic, listener, start } = await setUp(debezium, { partitions: 2 });
    await topic.send({ ...sent('c', 10, 1, 'old', 'outdated'), partition: 0 });
    const headers = { '__debezium.oldkey': '{"id":1}' };
    await topic.send({ ...sent('c', 30, 2, 'new', UNCHANGED), partition: 1, headers });
    const hub = await start();
    await untilShop(hub, { taken: 1 });
    await topic.send({ ...sent('u', 20, 1, 'old', 'long'), partition: 0 }, { ...sent('d', 30, 1, ''), partition: 0 });
    await untilShop(hub, { taken: 4 });
    expect(listener.accepted.find(({ fields }) => fields.Id === '2')?.fields.StageName).toBe('long');
  });

  test('holds the message of a changed key whose old record never comes', async () => {
    const { topic, start } = await setUp(debezium);
    await topic.send({ ...sent('c', 30, 2, 'new', UNCHANGED), headers: { '__debezium.oldkey': '{"id":1}' } });
    const hub = await start();
    await untilShop(hub, { taken: 1 });
    expect(await hub.messages('state=held')).toMatchObject([{ reason: expect.stringContaining('StageName') }]);
  });

  test('reports a declared field that it never supplies, and holds what needs it until the map is mended', async () => {
    const { topic, listener, config, start } = await setUp(debezium, { rule: { on: 'create' } });
    const row = { id: 1, title: 'a', stage_name: 'Open' };
    await topic.send({ key: { id: 1 }, value: change('c', 10, row) });
    const samples = await sampleSources(loadConfig((await newSite()).write(config())));
    expect(samples).toMatchObject([{ ok: false, read: 1 }]);
    expect(describeSamples(samples).join('\n')).toMatch(
      /Name +mapped +title\n +StageName +missing .* Did you mean stage_name\?\n +- +ignored +id\n +- +ignored +stage_name/,
    );

    const hub = await start();
    await untilShop(hub, { missing: ['Opportunity.StageName'] });
    expect((await shopStatus(hub)).problems).toEqual([
      expect.stringContaining('does not supply Opportunity.StageName'),
    ]);
    expect(await hub.messages('state=held')).toMatchObject([{ reason: expect.stringContaining('StageName') }]);

    await hub.restart(config({ map: { Name: 'title', StageName: 'stage_name' } }));
    await topic.send({ key: { id: 1 }, value: change('u', 20, row) });
    await untilShop(hub, { missing: [] });
    await eventually(() => expect(listener.values('StageName')).toEqual(['Open']));
  });
});
