import { expect, test } from 'vitest';
import { violations } from '../checker/checker.ts';
import { serveProcess } from '../support/cli.ts';
import { newSite, OPPORTUNITY, orders, SECRETS } from '../support/configs.ts';
import { eventually } from '../support/eventually.ts';
import { Load } from '../support/load.ts';
import { startListener } from '../support/recording-listener.ts';
import { startTestHub } from '../support/test-hub.ts';

test('reloads under load drop nothing, and refuse no publish', async () => {
  const load = new Load(2, () => [hub]);
  const listener = await load.listener(() => 0);
  const hub = await startTestHub(orders(listener.url));
  let publishing = true;
  const publisher = (async () => {
    while (publishing) await load.publishBatch();
  })();
  for (const batchSize of [10, 50, 100]) {
    const target = load.seen.length + 400;
    await eventually(() => expect(load.seen.length).toBeGreaterThan(target));
    hub.site.write(orders(listener.url, { erp: { batchSize } }));
    await hub.post('/v1/config/reload');
  }
  publishing = false;
  await publisher;
  await hub.idle();
  expect(violations(await load.history(hub))).toEqual([]);
  expect(load.refusals).toBe(0);
});

test('SIGHUP applies a mended URL to waiting messages, adds a field and a channel, and removes a client', async () => {
  const [wrong, right] = [await startListener(() => 404), await startListener()];
  const site = await newSite();
  const erp = { retry: { first: '100ms', max: '100ms' } };
  const hub = await serveProcess(site.write(orders(wrong.url, { erp })));
  await hub.publish({ fields: { Name: 'waiting' } });
  await eventually(() => expect(wrong.requests).not.toEqual([]));

  const objects = {
    Opportunity: { ...OPPORTUNITY, fields: { ...OPPORTUNITY.fields, Note: 'text' } },
    Account: { fields: { Name: 'text' } },
  };
  site.write(orders(right.url, { erp, objects, clients: { ops: { secret: SECRETS.ops, admin: true } } }));
  hub.child.kill('SIGHUP');
  await hub.until({ delivered: 1 });
  await hub.publish({ fields: { Name: 'new', Note: 'added' } });
  await hub.process({ fields: { Name: 'a' } }, 'Account');
  await hub.idle();
  expect(right.values('Note')).toEqual([undefined, 'added']);
  expect(
    (await hub.request('POST', '/v1/events/Opportunity', [], { authorization: `Bearer ${SECRETS.crm}` })).status,
  ).toBe(401);
  expect((await hub.get('/v1/actions')).actions).toMatchObject([{ client: 'SIGHUP', action: 'reloadConfig' }]);
});

test.each([
  ['a mistake', { rule: { send: ['nowhere'] } }, /postrider\.yaml:\d+: rules\.all\.send\[0\].*still running/s],
  ['what needs a restart', { listen: { port: 1 } }, /listen\.port needs a restart/],
])('a file with %s leaves the old config running', async (_, change, cause) => {
  const listener = await startListener();
  const hub = await startTestHub(orders(listener.url));
  hub.site.write(orders('http://127.0.0.1:9/', change));
  expect((await hub.request('POST', '/v1/config/reload')).json).toMatchObject({
    status: 422,
    detail: expect.stringMatching(cause),
  });
  await hub.publish({ fields: { Name: 'a' } });
  await hub.until({ delivered: 1 });
});
