import { execFileSync } from 'node:child_process';
import { expect, onTestFinished, test } from 'vitest';
import { openInbox, startListener } from '../../src/client/index.ts';
import { CHANGE_TYPE, REPLAY_ID } from '../../src/config/destination.ts';
import { outboundMessageTransport } from '../../src/delivery/outbound-message/transport.ts';
import { wsdlFor } from '../../src/delivery/outbound-message/wsdl.ts';
import { notificationId } from '../../src/model/ids.ts';
import { AWKWARD_VALUES, destinationWith, notification, SENDER } from '../support/outbound-messages.ts';

async function start(options = {}, settings = {}) {
  const messages = [];
  const inbox = await openInbox({ file: ':memory:', handle: (message) => messages.push(message) });
  const listener = await startListener({ inbox, port: 0, ...options });
  onTestFinished(() => listener.close().then(() => inbox.close()));
  const send = async (batch, url = `${listener.url}/any/path`) => {
    const transport = outboundMessageTransport(destinationWith({ url, ...settings }), SENDER);
    const outcome = await transport.send(batch);
    await Promise.all([transport.close(), inbox.drained()]);
    return outcome;
  };
  return { url: listener.url, inbox, messages, send };
}

const one = [notification(1, { Name: 'Acme' })];
const awkward = AWKWARD_VALUES.map((values, seq) => notification(seq, values));

test('with no WSDL, it takes any object and gives each value as the text that was sent', async () => {
  const { send, messages } = await start({}, { object: 'Anything__c' });
  expect(await send(awkward)).toEqual({ status: 200 });
  const asText = (values) => Object.fromEntries(Object.entries(values).map(([name, value]) => [name, String(value)]));
  expect(messages.map(({ fields }) => fields)).toEqual(AWKWARD_VALUES.map(asText));
  expect(messages[0]).toMatchObject({
    id: awkward[0].id,
    object: 'Anything__c',
    recordId: 'r0',
    sender: { organizationId: SENDER.organizationId, partnerUrl: expect.stringContaining('/Soap/u/') },
  });
});

test('with the WSDL, booleans are booleans, and numbers are numbers where that keeps every digit', async () => {
  const { send, messages } = await start({ wsdl: wsdlFor(destinationWith()) });
  const plain = { Amount: 12_500_000, Serial__c: 42 };
  await send([...awkward, notification(99, plain)]);
  expect(messages.map(({ fields }) => fields)).toEqual([...AWKWARD_VALUES, plain]);
});

test('a long value, and a field named as soap names attributes, arrive whole', async () => {
  const { send, messages } = await start({}, { types: { attributes: 'text' } });
  const fields = { attributes: ' <&> '.repeat(200_000) };
  await send([notification(1, fields)]);
  expect(messages[0].fields).toEqual(fields);
});

test('repeats and late messages are acknowledged and dropped, but those of a fresh install are new', async () => {
  const { send, messages } = await start({}, { extraFields: [REPLAY_ID, CHANGE_TYPE] });
  const version = (seq) => notification(seq, {}, { record: 'r', change: 'UPDATE' });
  const afresh = { ...version(1), id: notificationId('Fresh', 1) };
  for (const entry of [version(2), version(2), version(1), afresh])
    expect(await send([entry])).toEqual({ status: 200 });
  expect(messages).toMatchObject([{ replayId: 2, change: 'UPDATE' }, { id: afresh.id }]);
});

test.each([
  [() => 'nack', { status: 200, failure: { code: 'nack' } }],
  [async () => ({ status: 503 }), { status: 503, failure: { code: 'busy' } }],
  [
    () => ({ fault: 'No <such> account' }),
    { status: 500, failure: { reason: expect.stringMatching(/Fault: No <such> account$/) } },
  ],
  [
    () => ({ fault: '<![CDATA[a]]><b/><![CDATA[c]]>' }),
    { failure: { reason: expect.stringContaining('<![CDATA[a]]><b/>') } },
  ],
  [
    () => Promise.reject(new Error('Out of stock')),
    { failure: { code: 'fault', reason: expect.stringMatching(/: Out of stock$/) } },
  ],
])('a request that the screen refuses is not queued, and its retry is no repeat: %#', async (refuse, outcome) => {
  let requests = 0;
  const { send, messages } = await start({ screen: () => (requests++ === 0 ? refuse() : undefined) });
  expect(await send(one)).toMatchObject(outcome);
  expect(messages).toEqual([]);
  await send(one);
  expect(messages).toHaveLength(1);
});

test('nothing is acknowledged that the inbox could not store', async () => {
  const { send, inbox } = await start();
  await inbox.close();
  expect(await send(one)).toMatchObject({ status: 503, reply: expect.stringContaining('could not store') });
});

test('the secret is taken as a password or in the query, and nothing is taken without it', async () => {
  const { send, url } = await start({ secret: 'a:b c' });
  const statusAt = async (address) => (await send(one, address)).status;
  expect(await statusAt(url.replace('//', '//hub:a%3Ab%20c@'))).toBe(200);
  expect(await statusAt(`${url}?secret=a:b%20c`)).toBe(200);
  for (const wrong of [url, `${url}?secret=a`, url.replace('//', '//hub:a@')]) expect(await statusAt(wrong)).toBe(401);
});

test('a listener beyond loopback needs a secret', async () => {
  await expect(start({ host: '0.0.0.0' })).rejects.toThrow('Give it a secret');
  await expect(start({ secret: '' })).rejects.toThrow('is empty');
});

test("another organization's messages are refused", async () => {
  expect((await (await start({ organizationId: '00D000000000002' })).send(one)).status).toBe(403);
  expect((await (await start({ organizationId: '00D000000000001' })).send(one)).status).toBe(200);
});

const request = (content) =>
  `<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body><notifications xmlns="http://soap.sforce.com/2005/09/outbound">${content}</notifications></s:Body></s:Envelope>`;

test.each([
  ['', 'not an outbound message'],
  ['{"a":1}', 'not an outbound message'],
  [request('').slice(0, -5), 'Invalid XML'],
  [request(''), 'no Notification'],
  [request('<Notification><sObject/></Notification>'), 'has no Id'],
  [`<!DOCTYPE e [<!ENTITY id "04l">]>${request('<Notification><Id>&id;</Id></Notification>')}`, 'Invalid XML'],
])('a request that is no outbound message is refused with the cause: %#', async (body, cause) => {
  const { url, messages } = await start();
  const response = await fetch(url, { method: 'POST', body, headers: { 'content-type': 'text/xml' } });
  expect([response.ok, await response.text(), messages]).toEqual([false, expect.stringContaining(cause), []]);
});

test.each(['not XML', '<a/>', wsdlFor(destinationWith()).replace('NotificationService', 'Other')])(
  'a file that is not the WSDL of an outbound message is refused at the start: %#',
  (wsdl) => expect(start({ wsdl })).rejects.toThrow('not the WSDL of an outbound message'),
);

test('importing postrider/client loads no package', () => {
  const script = `await import('postrider/client');
    console.log(Object.keys((await import('node:module')).createRequire(import.meta.url).cache).length)`;
  expect(String(execFileSync(process.execPath, ['--input-type=module', '-e', script], { env: {} }))).toBe('0\n');
});
