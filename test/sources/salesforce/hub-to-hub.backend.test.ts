import { connect, createServer } from 'node:net';
import { expect, test } from 'vitest';
import { Publisher } from '../../../src/client/index.ts';
import { serveProcess } from '../../support/cli.ts';
import { newSite, orders, SECRETS } from '../../support/configs.ts';
import { eventually } from '../../support/eventually.ts';
import { listenForTest } from '../../support/http-server.ts';
import { startListener } from '../../support/recording-listener.ts';
import { startTestHub } from '../../support/test-hub.ts';

const CHANNELS = {
  objects: { Opportunity: { fields: { Name: 'text', StageName: 'text', Amount: 'number' } } },
  events: { Order__e: { fields: { Number__c: 'integer' } } },
};

/** One address for a hub, however often it is started, on a line that can be made to break in mid-reply. */
async function lineTo(target: () => string) {
  const line = { url: '', cutAfter: Number.POSITIVE_INFINITY, cuts: 0 };
  const server = createServer((near) => {
    const far = connect(Number(new URL(target()).port), '127.0.0.1');
    const cut = () => void [near.destroy(), far.destroy()];
    for (const socket of [near, far]) socket.on('error', cut).on('close', cut);
    near.pipe(far);
    far.on('data', (chunk) => {
      line.cutAfter -= chunk.length;
      if (line.cutAfter > 0) return near.write(chunk);
      near.write(chunk.subarray(0, line.cutAfter + chunk.length), cut);
      far.pause();
      Object.assign(line, { cutAfter: Number.POSITIVE_INFINITY, cuts: line.cuts + 1 });
    });
  });
  line.url = `http://127.0.0.1:${await listenForTest(server)}`;
  return line;
}

function upstreamSettings(publicUrl?: string) {
  const feed = { secret: SECRETS.erp, subscribe: ['Opportunity', 'Order__e'] };
  return { ...CHANNELS, publicUrl, clients: { ops: { secret: SECRETS.ops, admin: true }, feed } };
}

function downstreamSettings(loginUrl: string, listenerUrl: string, channels: string[]) {
  const crm = { type: 'salesforce', loginUrl, clientId: 'feed', clientSecret: SECRETS.erp, channels };
  return orders(listenerUrl, { ...CHANNELS, sources: { crm }, rule: { on: ['change', 'delete'] } });
}

test('one hub feeds another, and loses nothing when the line breaks or either is killed', async () => {
  const hubs = {};
  const line = await lineTo(() => hubs.up.url);
  const listener = await startListener();
  const files = {
    up: (await newSite()).write(upstreamSettings(line.url)),
    down: (await newSite()).write(downstreamSettings(line.url, listener.url, ['Opportunity', 'Order__e'])),
  };
  for (const name of ['up', 'down']) hubs[name] = await serveProcess(files[name]);

  const RECORDS = 20;
  let count = 0;
  async function publish(events: number) {
    const publisher = new Publisher({ url: hubs.up.url, secret: SECRETS.ops });
    for (const end = count + events; count < end; ) {
      const receipts = Array.from({ length: 10 }, () => {
        const [id, Amount] = [`deal-${count % RECORDS}`, ++count];
        const change = Amount <= RECORDS ? { fields: { Name: id, Amount } } : { change: 'update', fields: { Amount } };
        return [
          publisher.publish('Opportunity', { id, ...change }),
          publisher.publish('Order__e', { fields: { Number__c: Amount } }),
        ];
      });
      await Promise.all(receipts.flat());
    }
  }
  const kill = (name) => async () => {
    await publish(100);
    await hubs[name].kill('SIGKILL');
    if (name === 'down') await publish(100);
    hubs[name] = await serveProcess(files[name]);
  };
  const breakLine = async () => {
    const { cuts } = line;
    line.cutAfter = 5000;
    await publish(100);
    await eventually(() => expect(line.cuts).toBe(cuts + 1));
  };

  await publish(100);
  for (const fault of [breakLine, kill('down'), breakLine, kill('up'), breakLine]) {
    const arrived = listener.accepted.length;
    await publish(50);
    await eventually(() => expect(listener.accepted.length).toBeGreaterThan(arrived));
    await fault();
  }
  await publish(10);

  const numbers = Array.from({ length: count }, (_, index) => index + 1);
  const logged = async (name) =>
    (await hubs.down.get(`/v1/events/${name}?limit=10000`)).events.map(({ fields }) => fields);
  await eventually(async () => expect((await logged('Order__e')).map(({ Number__c }) => Number__c)).toEqual(numbers));
  await eventually(async () => expect((await logged('Opportunity')).map(({ Amount }) => Amount)).toEqual(numbers));
  await hubs.down.idle();
  // A message that was under way at the kill is sent again under its ID.
  const messages = [...new Map(listener.accepted.map(({ id, fields }) => [id, fields])).values()];
  expect(messages.map(({ Amount }) => Number(Amount)).sort((a, b) => a - b)).toEqual(numbers);
  expect(messages.filter(({ Id, Name }) => Id !== Name)).toEqual([]);
  expect((await hubs.down.get('/v1/status')).problems).toEqual([]);
}, 180_000);

test("a hub's rows are loaded and fetched, and its deletes and undeletes keep their values", async () => {
  const fields = { ...CHANNELS.objects.Opportunity.fields, IsDeleted: 'boolean' };
  const up = await startTestHub({ ...upstreamSettings(), objects: { Opportunity: { fields } } });
  const listener = await startListener();
  const snapshot = (id) => ({ change: 'snapshot', id, fields: { Name: id, Amount: '1234567890123456.78' } });
  await up.process([snapshot("o'brien\\"), snapshot('b')]);
  const down = await startTestHub(downstreamSettings(up.url, listener.url, ['/data/ChangeEvents']));

  await up.process({ change: 'update', id: "o'brien\\", fields: { StageName: 'Won' } });
  await eventually(() => expect(listener.accepted).toHaveLength(1));
  await down.post('/v1/sources/crm/loads/Opportunity');
  await eventually(async () =>
    expect(await down.get('/v1/sources/crm/loads/Opportunity')).toMatchObject({ state: 'done', rows: 2 }),
  );
  await up.process([
    { change: 'delete', id: 'b' },
    { change: 'undelete', id: 'b' },
  ]);

  const Amount = '1234567890123456.78';
  await eventually(() =>
    expect(listener.accepted.map(({ fields }) => fields)).toEqual([
      { Id: "o'brien\\", ChangeType: 'UPDATE', Name: "o'brien\\", StageName: 'Won', Amount },
      { Id: 'b', ChangeType: 'DELETE', Name: 'b', Amount },
      { Id: 'b', ChangeType: 'UNDELETE', Name: 'b', Amount },
    ]),
  );
});
