import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openInbox, startSubscriber } from '../../src/client/index.ts';
import { replayIdsOf, subscribed } from '../salesforce/bayeux-client.ts';
import { Line, lineToDatabase } from '../services/line.ts';
import { backendSettings } from '../support/backend.ts';
import { OPPORTUNITY, orders, SECRETS, scratchFolder } from '../support/configs.ts';
import { eventually } from '../support/eventually.ts';
import { type Answer, startListener } from '../support/recording-listener.ts';
import { startTestHub } from '../support/test-hub.ts';
import { HubNode, owners } from './hub-node.ts';

const TAKEOVER = 30_000;
const deal = (id: string, Amount = 1, Name = id) => ({ id, fields: { Name, Amount } });

/** Starts nodes at the same moment on an empty database, each with a line of its own to it. */
async function startNodes(count: number, settings: object) {
  const backend = await backendSettings();
  const nodes = await HubNode.several(count);
  const links = await Promise.all(nodes.map(() => lineToDatabase(backend.database)));
  onTestFinished(() => links.forEach(({ line }) => void line.close()));
  const lineOf = (node: HubNode) => links[nodes.indexOf(node)].line;
  const configure = (node: HubNode, next: object) =>
    node.configure({ ...next, ...backend, database: links[nodes.indexOf(node)].url });
  await Promise.all(nodes.map((node) => configure(node, settings).server.start()));

  /** Waits until these nodes have all the jobs, and each runs just those that it has. */
  const sharedBy = (sharing: readonly HubNode[], timeout = TAKEOVER) =>
    eventually(async () => {
      const jobs = await owners(backend.database, nodes);
      expect([...jobs].filter(([, node]) => !sharing.includes(node)).map(([job]) => job)).toEqual([]);
      for (const node of sharing) {
        const status = await node.get('/v1/status');
        expect(status.nodes.filter(({ currentConfig }) => currentConfig)).toHaveLength(sharing.length);
        const running = status.loops.filter(({ name }) => !['ownership', 'loop watch'].includes(name));
        expect(running.map(({ name, state }) => [name, jobs.get(name)?.url, state])).toEqual(
          running.map(({ name }) => [name, node.url, 'running']),
        );
        expect(running).toHaveLength([...jobs.values()].filter((owner) => owner === node).length);
      }
      return jobs;
    }, timeout);
  const jobs = await sharedBy(nodes);
  const ownerFirst = (job: string) => [jobs.get(job), ...nodes.filter((node) => node !== jobs.get(job))];
  return { nodes, jobs, ownerFirst, sharedBy, configure, lineOf };
}

test('nodes that start together share the work, each takes every kind of call, and one that stops hands over at once', async () => {
  const listener = await startListener();
  const settings = orders(listener.url);
  // With this many jobs, chance does not put them all on one node.
  for (let spare = 0; spare < 8; spare++) settings.destinations[`spare${spare}`] = settings.destinations.erp;
  const { nodes, jobs, ownerFirst, sharedBy } = await startNodes(3, settings);
  expect(new Set(jobs.values()).size).toBeGreaterThan(1);

  const clients = await Promise.all(nodes.map((node) => subscribed(node, '/data/OpportunityChangeEvent', -2)));
  const replayIds = [];
  for (const [index, node] of nodes.entries()) replayIds.push((await node.publish(deal('a', index)))[0].replayId);
  expect(replayIds).toEqual([1, 2, 3]);
  for (const client of clients) expect(replayIdsOf(await client.take(3))).toEqual(replayIds);
  for (const node of nodes) await node.until({ delivered: 3 });

  const [leaving, ...staying] = ownerFirst('destination erp');
  await staying[0].post('/v1/destinations/erp/pause');
  await leaving.process(deal('a', 3));
  await leaving.server.stop();
  // Far less than the silence after which a node's jobs are taken.
  await sharedBy(staying, 5000);
  await staying[1].until({ state: 'paused', pending: 1 });
  await staying[1].post('/v1/destinations/erp/resume');
  await eventually(() => expect(listener.values('Amount').map(Number)).toEqual([0, 1, 2, 3]));
});

test('every kind of job moves within 30 s of a kill or a freeze', async () => {
  const listener = await startListener();
  const upstream = await startTestHub({ objects: { Opportunity: OPPORTUNITY } });
  const crm = { type: 'salesforce', loginUrl: upstream.url, clientId: 'ops', clientSecret: SECRETS.ops };
  const { ownerFirst, sharedBy } = await startNodes(
    3,
    orders(listener.url, {
      sources: { crm: { ...crm, channels: ['Opportunity'] } },
      warehouse: { type: 'duckdb', path: './warehouse.duckdb', audit: { schedule: '0 4 * * *' } },
    }),
  );
  await upstream.publish(deal('a', 1));
  await eventually(() => expect(listener.accepted).toHaveLength(1));

  const [frozen, killed, survivor] = ownerFirst('source crm');
  await survivor.until({ delivered: 1 });
  frozen.server.pause();
  await killed.server.kill();
  await upstream.publish(deal('a', 2));
  const jobs = await sharedBy([survivor], TAKEOVER);
  expect([...jobs.keys()]).toEqual(
    expect.arrayContaining(['channel Opportunity', 'destination erp', 'source crm', 'unicity audit', 'retention']),
  );
  await eventually(() => expect(listener.values('Amount').map(Number)).toEqual([1, 2]));

  frozen.server.resume();
  await sharedBy([frozen, survivor]);
  await upstream.publish(deal('a', 3));
  await eventually(() => expect(listener.values('Amount').map(Number)).toEqual([1, 2, 3]));
});

test('a node that wakes with messages in hand sends none of them, and changes nothing', async () => {
  let answer = (_: Answer) => {};
  const listener = await startListener(() => new Promise((resolve) => (answer = resolve)));
  const { nodes, ownerFirst, sharedBy } = await startNodes(
    2,
    orders(listener.url, { erp: { batchSize: 1, concurrency: 1 } }),
  );
  const [frozen, other] = ownerFirst('destination erp');
  await other.process([deal('a'), deal('b'), deal('c')]);
  await eventually(() => expect(listener.requests).toHaveLength(1));

  frozen.server.pause();
  // It will find a refusal to record and a free slot to fill.
  answer('nack');
  listener.answer = () => 'ack';
  await other.publish([deal('a', 2), deal('b', 2), deal('c', 2)]);
  await sharedBy([other]);
  await other.until({ delivered: 6, pending: 0 });

  frozen.server.resume();
  await sharedBy(nodes);
  await frozen.publish(deal('d'));
  await frozen.until({ delivered: 7, pending: 0, lastError: null });
  expect(listener.requests).toHaveLength(8);
});

test('a node that is cut off in the middle of a statement blocks no one, and comes back by itself', async () => {
  const listener = await startListener();
  const { nodes, ownerFirst, sharedBy, lineOf } = await startNodes(2, orders(listener.url));
  const [cutOff, other] = ownerFirst('channel Opportunity');
  lineOf(cutOff).silentAfter = 100_000;
  await other.publish(Array.from({ length: 500 }, (_, index) => deal(`r${index}`, 1, 'x'.repeat(1000))));

  const refused = await eventually(async () => {
    const answer = await cutOff.request('GET', '/v1/status');
    expect(answer.status).not.toBe(200);
    return answer;
  });
  expect([refused.status, refused.headers.get('retry-after')]).toEqual([503, '1']);
  await sharedBy([other], TAKEOVER - 10_000);
  // The log can take an event without the store.
  await cutOff.publish(deal('meanwhile'));
  await other.until({ delivered: 501 });

  lineOf(cutOff).mend();
  await sharedBy(nodes);
  await cutOff.publish(deal('later'));
  await cutOff.until({ delivered: 502 });
});

test('a node with an older config decides nothing, through a rolling upgrade and two kinds of rollback', async () => {
  const [before, after] = await Promise.all([startListener(), startListener()]);
  const [older, newer] = [orders(before.url), orders(after.url)];
  const { nodes, sharedBy, configure } = await startNodes(2, older);
  const [a, b] = nodes;
  let sent = 0;
  async function expectDecided(deciders: HubNode[], listener: typeof before, through = b) {
    await sharedBy(deciders);
    const id = `r${++sent}`;
    await through.publish(deal(id));
    await through.until({ delivered: sent });
    expect(listener.values('Id')).toContain(id);
  }

  await configure(a, newer).post('/v1/config/reload');
  await expectDecided([a], after);
  expect((await b.get('/v1/status')).problems).toEqual([expect.stringContaining('has an older config')]);
  await b.server.restart();
  await expectDecided([a], after);
  await configure(b, newer).server.restart();
  await expectDecided(nodes, after);

  await configure(a, older).server.restart();
  await expectDecided([b], after, a);
  await configure(b, older).server.restart();
  await expectDecided(nodes, before);

  // The node that replaces another may be started before that one is stopped.
  await configure(a, newer).post('/v1/config/reload');
  await b.server.restart();
  await a.server.stop();
  await expectDecided([b], before);
  expect(before.accepted.length + after.accepted.length).toBe(sent);
});

test('a CometD client that lands on another node goes on with nothing missed', async () => {
  const { nodes } = await startNodes(2, orders((await startListener()).url));
  const balancer = await Line.to(nodes[0].port);
  const amounts = [];
  const inbox = await openInbox({
    file: join(scratchFolder(), 'inbox.db'),
    handle: ({ fields }) => void amounts.push(fields.Amount),
  });
  const url = `http://127.0.0.1:${balancer.port}`;
  const subscriber = startSubscriber({ url, secret: SECRETS.erp, channel: 'Opportunity', inbox, onError() {} });
  onTestFinished(async () => {
    await subscriber.close();
    await inbox.close();
    balancer.close();
  });
  await subscriber.ready;

  for (const amount of [1, 2, 3]) {
    await nodes[0].publish(deal('a', amount));
    await eventually(() => expect(amounts).toContain(amount));
    balancer.target = nodes[amount % 2].port;
    balancer.cut();
  }
  expect(amounts).toEqual([1, 2, 3]);
});
