import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Names } from '../../src/model/names.ts';
import {
  BayeuxError,
  checkConnectionType,
  failure,
  parseMessages,
  replayIdFor,
} from '../../src/salesforce/cometd/bayeux.ts';
import { Batch, Page } from '../../src/salesforce/cometd/page.ts';
import { PageCache } from '../../src/salesforce/cometd/page-cache.ts';
import { payloadWriter } from '../../src/salesforce/cometd/payloads.ts';
import { logEvent } from '../support/log-events.ts';

const RUNS = { seed: 5, numRuns: 1000 };

const anything = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constant({ toString: 1, valueOf: 1 }));
const or = (likely) => fc.oneof(likely, anything);
const channel = fc.constantFrom('/event/A__e', '__proto__', 'constructor');
const message = fc.record(
  {
    channel: or(fc.constantFrom('/meta/handshake', '/meta/connect', '/meta/subscribe')),
    id: anything,
    clientId: anything,
    subscription: or(channel),
    connectionType: anything,
    supportedConnectionTypes: anything,
    advice: or(fc.record({ timeout: anything })),
    ext: or(fc.record({ replay: or(fc.dictionary(channel, or(fc.integer({ min: -3, max: 3 })))) })),
  },
  { requiredKeys: ['channel'] },
);
const body = fc.oneof(
  fc.string({ unit: 'binary' }),
  fc.json(),
  fc.array(message, { maxLength: 2 }).map((messages) => JSON.stringify(messages)),
  fc.tuple(message, fc.nat(200)).map(([one, length]) => JSON.stringify(one).slice(0, length)),
  fc.constant(`{"channel":"/meta/connect","id":${'['.repeat(16_000)}${']'.repeat(16_000)}}`),
);

function resultOrCodedError(work) {
  try {
    return work();
  } catch (error) {
    expect(error).toBeInstanceOf(BayeuxError);
    expect(error.message).toMatch(/^400::\w/);
  }
}

test('any body gives messages that can be answered, or a coded error', () => {
  let understood = 0;
  fc.assert(
    fc.property(body, (text) => {
      for (const parsed of resultOrCodedError(() => parseMessages(text)) ?? []) {
        understood++;
        resultOrCodedError(() => checkConnectionType(parsed));
        const start = resultOrCodedError(() => replayIdFor(parsed, parsed.subscription ?? '/event/A__e')) ?? 0;
        expect(Number.isSafeInteger(start) && start >= -2).toBe(true);
        expect(JSON.parse(JSON.stringify(failure(parsed, new BayeuxError('400::No')))).channel).toBe(parsed.channel);
      }
    }),
    RUNS,
  );
  expect(understood).toBeGreaterThan(100);
});

test('batches of any size take each readable message of a page once, in order', () => {
  const entry = fc.record({
    channel: fc.constantFrom('open', 'closed'),
    text: fc.option(fc.string({ unit: 'binary' })),
  });
  fc.assert(
    fc.property(fc.array(entry), fc.nat(5), fc.nat(60), (entries, start, limit) => {
      const items = entries.map(({ channel, text }, index) => {
        return { replayId: 2 * index + 1, channel, message: text === null ? undefined : JSON.stringify(text) };
      });
      const page = new Page(0, 2 * items.length, items);
      const parts = [];
      for (let position = start; position < page.upTo; ) {
        const batch = new Batch(limit);
        position = page.copyTo(batch, position, new Set(['open']));
        parts.push(...batch.parts);
      }
      const readable = items.filter(
        ({ replayId, channel, message }) => replayId > start && channel === 'open' && message,
      );
      expect(Buffer.concat(parts).toString()).toBe(readable.map(({ message }) => `${message},`).join(''));
    }),
    RUNS,
  );
});

test('the cache keeps the newest 32 MB of all its feeds', () => {
  const cache = new PageCache();
  const feeds = [{}, {}];
  const message = 'x'.repeat(1024 * 1024);
  const ids = Array.from({ length: 40 }, (_, id) => id);
  for (const id of ids) cache.add(feeds[id % 2], new Page(id, id + 1, [{ replayId: id + 1, channel: 'a', message }]));
  expect(ids.filter((id) => cache.find(feeds[id % 2], id))).toEqual(ids.slice(9));
  cache.dropUpTo(feeds[0], 13);
  expect(ids.filter((id) => cache.find(feeds[id % 2], id))).toEqual([9, 11, ...ids.slice(13)]);
});

test("a change that came from an org keeps the org's header, for its one record", () => {
  const account = { kind: 'object', name: 'Account', fields: new Names([{ name: 'Name', type: 'text' }]) };
  const commit = {
    changeOrigin: '',
    transactionKey: '0002-"a"',
    sequenceNumber: 3,
    commitTimestamp: 1_700_000_000_000,
    commitNumber: 12,
    commitUser: '005000000000001AAA',
  };
  const origin = { by: 'source:org', header: { ...commit, recordIds: ['a', 'b'] } };
  const event = logEvent('one', { id: 'b', fields: { Name: 'Acme' }, origin });
  const { data } = JSON.parse(payloadWriter(account, '/data/AccountChangeEvent')({ replayId: 4, event }, 4));
  expect(data.payload).toEqual({
    ChangeEventHeader: { ...commit, entityName: 'Account', recordIds: ['b'], changeType: 'CREATE', changedFields: [] },
    Name: 'Acme',
  });
});

test('a page ends where its messages grow too large, but always takes one', () => {
  const pageOf = (...sizes) =>
    new Page(
      0,
      9,
      sizes.map((size, index) => ({ replayId: index + 1, channel: 'a', message: '€'.repeat(size) })),
    );
  expect(pageOf(400_000, 400_000, 400_000).upTo).toBe(2);
  const batch = new Batch(10);
  expect(pageOf(2_000_000, 1).copyTo(batch, 0, new Set(['a']))).toBe(1);
  expect(batch.bytes).toBe(6_000_001);
});
