import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openInbox, startSubscriber } from '../../src/client/index.ts';
import { scratchFolder } from '../support/configs.ts';
import { eventually } from '../support/eventually.ts';
import { scriptedServer } from '../support/http-server.ts';
import { recordId, startScriptedOrg } from '../support/scripted-org.ts';

async function subscribe(org, { file = ':memory:', wrap = (inbox) => inbox, ...options } = {}) {
  org.tokens.add('the-secret');
  const seen = { messages: [], gaps: [], errors: [] };
  const inbox = await openInbox({ file, handle: (message) => seen.messages.push(message) });
  const subscriber = startSubscriber({
    url: org.url,
    secret: 'the-secret',
    channel: 'Order__e',
    inbox: wrap(inbox),
    onGap: (reason) => seen.gaps.push(reason),
    onError: (error) => seen.errors.push(error.message),
    ...options,
  });
  const close = () => subscriber.close().then(() => inbox.close());
  onTestFinished(close);
  const until = (...numbers) => eventually(() => expect(seen.messages.map(({ fields }) => fields.N)).toEqual(numbers));
  return { ...seen, ready: subscriber.ready, close, until };
}

const order = (org, N) => org.platformEvent('Order__e', { N });

test('resumes from the replay ID in its inbox, and says goodbye when it closes', async () => {
  const org = await startScriptedOrg();
  const file = join(scratchFolder(), 'inbox.db');
  order(org, 1);
  const first = await subscribe(org, { file });
  const last = order(org, 2);
  await first.until(1, 2);
  await first.close();
  expect(org.sessions.size).toBe(0);

  order(org, 3);
  await (await subscribe(org, { file })).until(3);
  expect(org.subscribes).toEqual([-2, last]);
});

test('hands over a message for each record of a change event, with every digit', async () => {
  const org = await startScriptedOrg();
  const ids = [recordId(1), recordId(2)];
  const replayId = org.announce('UPDATE', ids, { N: '#9007199254740993', BillingAddress: { City: 'Leeds' } });
  const { messages, until } = await subscribe(org, { channel: 'Opportunity' });
  await until('9007199254740993', '9007199254740993');
  expect(messages).toMatchObject(
    ids.map((recordId) => ({
      object: 'Opportunity',
      recordId,
      replayId,
      change: 'UPDATE',
      fields: { BillingCity: 'Leeds' },
    })),
  );
});

test('does not move on while the inbox cannot store', async () => {
  const org = await startScriptedOrg();
  let failures = 2;
  const wrap = (inbox) => ({
    position: (source) => inbox.position(source),
    add(...args) {
      if (failures-- > 0) throw new Error('The disk is full.');
      inbox.add(...args);
    },
  });
  order(org, 1);
  const { errors, until } = await subscribe(org, { wrap });
  await until(1);
  expect(errors).toEqual(['The disk is full.', 'The disk is full.']);
});

test('tells of a refused replay ID, and goes on from the oldest event without repeats', async () => {
  const org = await startScriptedOrg();
  order(org, 1);
  const { gaps, until } = await subscribe(org);
  await until(1);
  org.misbehave('/meta/subscribe', (response, [{ channel, id }]) =>
    response.send([{ channel, id, successful: false, error: '400::The replayId {103} you provided was invalid.' }]),
  );
  org.misbehave('/meta/connect', (response) => response.destroy());
  await eventually(() => expect(gaps).toEqual(['the server no longer has replay ID 103']));
  order(org, 2);
  await until(1, 2);
});

test('from the newest it skips old events, and tells of a break that came before its first', async () => {
  const org = await startScriptedOrg();
  order(org, 1);
  const { ready, gaps, until } = await subscribe(org, { from: 'newest' });
  await ready;
  org.misbehave('/meta/connect', (response) => response.destroy());
  await eventually(() => expect(gaps).toHaveLength(1));
  order(org, 2);
  await until(2);
});

test('a wrong secret fails at once, and a server that is down is waited for', async () => {
  const org = await startScriptedOrg();
  await expect((await subscribe(org, { secret: 'wrong' })).ready).rejects.toThrow('401::Authentication invalid');

  org.misbehave('/meta/handshake', (response) => response.destroy(), 2);
  const { ready, errors } = await subscribe(org);
  await ready;
  expect(errors).toHaveLength(2);
});

test('a server on this machine is not reached through a proxy', async () => {
  const proxy = await scriptedServer((response) => response.end());
  vi.stubEnv('http_proxy', proxy.url);
  onTestFinished(() => void vi.unstubAllEnvs());
  await (await subscribe(await startScriptedOrg())).ready;
  expect(proxy.requests).toEqual([]);
});
