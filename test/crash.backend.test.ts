import { expect, test } from 'vitest';
import { violations } from './checker/checker.ts';
import { freePorts } from './services/free-ports.ts';
import { runCli, serveProcess } from './support/cli.ts';
import { newSite, orders } from './support/configs.ts';
import { eventually } from './support/eventually.ts';
import { Load } from './support/load.ts';
import { type Answer, startListener } from './support/recording-listener.ts';

const retry = { first: '50ms', max: '200ms' };

test("kill -9 under load loses nothing, reorders nothing, changes no ID and doubles no rule's event", {
  timeout: 180_000,
}, async () => {
  let refusals = 0.05;
  const load = new Load(1, () => [hub]);
  const listener = await load.listener(() => refusals);
  const [port] = await freePorts(1);
  const settings = orders(listener.url, {
    erp: { retry },
    listen: { port },
    events: { Created__e: { fields: { Record__c: 'text' } } },
  });
  const publish = { event: 'Created__e', fields: { Record__c: 'Id' } };
  const file = (await newSite()).write({
    ...settings,
    rules: { ...settings.rules, created: { object: 'Opportunity', on: 'create', publish } },
  });
  let hub = await serveProcess(file);

  let publishing = true;
  const publisher = (async () => {
    while (publishing) await load.publishBatch();
  })();
  for (let kill = 0; kill < 4; kill++) {
    const target = load.seen.length + 700;
    await eventually(() => expect(load.seen.length).toBeGreaterThan(target));
    await hub.kill('SIGKILL');
    hub = await serveProcess(file);
  }
  publishing = false;
  await publisher;
  refusals = 0;
  await hub.idle();
  await hub.idle();

  expect(violations(await load.history(hub))).toEqual([]);
  const created = (await hub.get('/v1/events/Created__e?limit=10000')).events.map(({ fields }) => fields.Record__c);
  const held = (await hub.messages('destination=rule:created&state=held')).map(({ record }) => record);
  expect([...created, ...held].sort()).toEqual([...new Set(load.published.map(({ record }) => record))].sort());
});

test.each(['SIGTERM', 'SIGINT'] as const)(
  '%s lets the request in flight finish, so that nothing is sent twice',
  async (signal) => {
    let answer = (_: Answer) => {};
    const listener = await startListener(() => new Promise((resolve) => (answer = resolve)));
    const file = (await newSite()).write(orders(listener.url));
    const hub = await serveProcess(file);
    await hub.publish({ fields: { Name: 'a' } });
    await eventually(() => expect(listener.requests).toHaveLength(1));

    const ended = hub.kill(signal);
    await eventually(() => expect(hub.request('GET', '/readyz')).rejects.toThrow());
    answer('ack');
    expect(await ended).toMatchObject({ code: 0, stderr: '' });

    const again = await serveProcess(file);
    expect(await again.destination()).toMatchObject({ delivered: 1, pending: 0 });
    expect(listener.requests).toHaveLength(1);
  },
);

test('a second process on the same data folder is refused', async () => {
  const file = (await newSite()).write({ kafka: undefined, database: undefined });
  await serveProcess(file);
  expect(await runCli(['serve', '--config', file])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Another Postrider is using'),
  });
});
