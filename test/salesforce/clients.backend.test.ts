import { CometD } from 'cometd';
import { adapt } from 'cometd-nodejs-client';
import { StreamingExtension } from 'jsforce/lib/api/streaming.js';
import { expect, onTestFinished, test } from 'vitest';
import { freePorts } from '../services/free-ports.ts';
import { serveProcess } from '../support/cli.ts';
import { newSite } from '../support/configs.ts';
import { eventually } from '../support/eventually.ts';
import { startTestHub } from '../support/test-hub.ts';
import { as, EVENT, EVENTS, invalidReplayId, logIn, numbered, range, SETTINGS, SHARED } from './site.ts';

const atOnePort = async () => ({ ...SETTINGS, listen: { port: (await freePorts(1))[0] } });
const hears = (heard, last) =>
  eventually(() => expect(heard.map(({ payload }) => payload.Number__c)).toEqual(range(1, last)));

async function jsforceSubscriber(connection, channel, replayId, heard) {
  const client = connection.streaming.createClient([new StreamingExtension.Replay(channel, replayId)]);
  onTestFinished(() => void client.disconnect());
  await client.subscribe(channel, (data) => heard.push(data));
  return { leave: () => client.disconnect() };
}

/** The official client, with the replay extension and the resubscribing that Salesforce's guide asks an application for. */
function cometdSubscriber(url, token, replayId, heard) {
  adapt();
  const cometd = new CometD();
  let last = replayId;
  cometd.unregisterTransport('websocket');
  cometd.configure({ url: `${url}/cometd/66.0`, requestHeaders: as(token), logLevel: 'warn', backoffIncrement: 100 });
  cometd.registerExtension('replay', {
    outgoing: (message) =>
      message.channel === '/meta/subscribe' ? { ...message, ext: { replay: { [EVENTS]: last } } } : message,
  });
  cometd.addListener('/meta/handshake', ({ successful }) => {
    if (!successful) return;
    cometd.subscribe(EVENTS, ({ data }) => {
      last = data.event.replayId;
      heard.push(data);
    });
  });
  cometd.handshake();
  const leave = () => new Promise((resolve) => cometd.disconnect(resolve));
  onTestFinished(() => cometd.disconnect());
  return { leave };
}

test('jsforce logs in, publishes, subscribes, goes away and resumes with nothing missed or repeated', async () => {
  const hub = await startTestHub(SETTINGS);
  const [crm, erp] = [await logIn(hub.url, 'crm'), await logIn(hub.url, 'erp')];
  const publish = (first, last) => crm.sobject(EVENT).create(range(first, last).map((Number__c) => ({ Number__c })));
  const heard = [];
  const first = await jsforceSubscriber(erp, EVENTS, -1, heard);
  const { errors } = await crm.sobject(EVENT).create({ Number__c: 1 });
  await publish(2, 100);
  await hears(heard, 100);
  expect(heard[0]).toMatchObject({
    event: { EventUuid: errors[0].message },
    payload: { CreatedById: crm.userInfo.id },
  });

  await first.leave();
  await publish(101, 300);
  await jsforceSubscriber(erp, EVENTS, heard.at(-1).event.replayId, heard);
  await publish(301, 310);
  await hears(heard, 310);
});

test('jsforce hears change events, and is told of a replay ID that is no good', async () => {
  const hub = await startTestHub(SETTINGS);
  const erp = await logIn(hub.url, 'erp');
  const heard = [];
  await jsforceSubscriber(erp, SHARED, -2, heard);
  await hub.publish({ id: 'a', fields: { Name: 'Deal' } });
  await eventually(() =>
    expect(heard).toMatchObject([{ payload: { Name: 'Deal', ChangeEventHeader: { recordIds: ['a'] } } }]),
  );
  await expect(jsforceSubscriber(erp, EVENTS, 99, heard)).rejects.toMatchObject({ message: invalidReplayId(99) });
});

test("CometD's own client goes away and resumes from its replay ID", async () => {
  const hub = await startTestHub(SETTINGS);
  const { accessToken } = await logIn(hub.url, 'erp');
  const heard = [];
  const first = cometdSubscriber(hub.url, accessToken, -2, heard);
  await hub.publish(numbered(1, 50), EVENT);
  await hears(heard, 50);
  await first.leave();
  await hub.publish(numbered(51, 100), EVENT);
  cometdSubscriber(hub.url, accessToken, heard.at(-1).event.replayId, heard);
  await hears(heard, 100);
});

test.each(['SIGTERM', 'SIGKILL'] as const)(
  "jsforce and CometD's client carry on by themselves across a %s and a restart",
  { timeout: 90_000 },
  async (signal) => {
    const file = (await newSite()).write(await atOnePort());
    const before = await serveProcess(file);
    const erp = await logIn(before.url, 'erp');
    const [byJsforce, byCometd] = [[], []];
    await jsforceSubscriber(erp, EVENTS, -2, byJsforce);
    cometdSubscriber(before.url, erp.accessToken, -2, byCometd);
    await before.publish(numbered(1, 100), EVENT);
    await Promise.all([hears(byJsforce, 100), hears(byCometd, 100)]);

    await before.publish(numbered(101, 2000), EVENT);
    await before.kill(signal);
    await (await serveProcess(file)).publish(numbered(2001, 2100), EVENT);
    await Promise.all([hears(byJsforce, 2100), hears(byCometd, 2100)]);
  },
);
