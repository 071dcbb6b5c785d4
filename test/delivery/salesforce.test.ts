import { expect, test } from 'vitest';
import { configWith, transportWith } from '../support/destinations.ts';
import { scriptedServer } from '../support/http-server.ts';
import { notification } from '../support/outbound-messages.ts';

const LOGIN = { type: 'salesforce', loginUrl: 'https://example.com', clientId: 'app', clientSecret: 'app-secret' };
const allSaved = ({ body }) => [200, JSON.parse(body).records.map(() => ({ success: true, errors: [] }))];

/** Answers as Salesforce's documents say that an org does. */
async function org(settings, answer = allSaved, loginStatus = 200) {
  const calls = [];
  const { url } = await scriptedServer((response, request) => {
    const session = { access_token: 'session-token', instance_url: url, error: 'invalid_client' };
    const isLogin = request.url.endsWith('/oauth2/token');
    const [status, body] = isLogin ? [loginStatus, session] : answer(request, calls.push(request));
    response.writeHead(status).end(JSON.stringify(body));
  });
  return { calls, ...(await transportWith({ ...LOGIN, loginUrl: url, ...settings })) };
}

test('a batch updates the named fields by ID, all or nothing, with every digit', async () => {
  const { send, calls } = await org({ fields: 'Amount', map: { Note__c: 'Won: {{Name}}' } });
  expect(await send({ Name: '"A"', Amount: '1234567890123456.78' }, {})).toEqual({ status: 200 });
  expect(calls[0].url).toBe('/services/data/v66.0/composite/sobjects');
  const type = '"attributes":{"type":"Opportunity"}';
  expect(calls[0].body).toBe(
    `{"allOrNone":true,"records":[{${type},"Id":"r1","Amount":1234567890123456.78,"Note__c":"Won: \\"A\\""},` +
      `{${type},"Id":"r2","Amount":null,"Note__c":"Won: "}]}`,
  );
});

test('another key makes it an upsert, and a record with no key is not sent', async () => {
  const { send, calls } = await org({ sobject: 'Deal__c', key: 'Ref__c', map: { Ref__c: '{{AccountId}}', Name: 'x' } });
  await send({ AccountId: 'a/b' });
  expect((await send({})).failure).toMatchObject({ code: 'invalid-event', reason: expect.stringContaining('Ref__c') });
  expect(calls.map(({ url }) => url)).toEqual(['/services/data/v66.0/composite/sobjects/Deal__c/Ref__c']);
  expect(JSON.parse(calls[0].body).records).toEqual([{ attributes: { type: 'Deal__c' }, Ref__c: 'a/b', Name: 'x' }]);
});

const refused = (statusCode) => ({
  success: false,
  errors: [{ statusCode, message: 'session-token', fields: ['Name'] }],
});

test.each([
  [
    200,
    [refused('ALL_OR_NONE_OPERATION_ROLLED_BACK'), refused('STRING_TOO_LONG')],
    'nack',
    'STRING_TOO_LONG: *** Name',
  ],
  [200, [{ success: true }], 'no-acknowledgement', 'a result for each'],
  [400, [{ errorCode: 'INVALID_FIELD', message: 'No such column' }], 'http-error', 'No such column'],
  [403, [{ errorCode: 'REQUEST_LIMIT_EXCEEDED', message: 'Too many' }], 'busy', 'Too many'],
  [401, [{ errorCode: 'INVALID_SESSION_ID', message: 'Expired' }], 'unauthorized', 'Expired'],
  [200, ['x'.repeat(2000)], 'reply-too-large', '1 KB'],
])('the answer %i fails in the words of the org (%#)', async (status, body, code, words) => {
  const outcome = await (await org({ fields: 'Name', maxReplySize: '1KB' }, () => [status, body])).send({}, {});
  expect(outcome.failure).toMatchObject({ code, reason: expect.stringContaining(words) });
  expect(JSON.stringify(outcome)).not.toContain('session-token');
});

test("a refused login is the destination's problem, not the message's", async () => {
  expect((await (await org({ fields: 'Name' }, allSaved, 400)).send()).failure.code).toBe('unauthorized');
});

test('a delete is never written as an update', async () => {
  expect(() => configWith({ ...LOGIN, fields: 'Name' }, { on: 'delete' })).toThrow('a delete would be an update');
  const { transport, calls } = await org({ fields: 'Name' });
  expect((await transport.send([notification(1, {}, { change: 'DELETE' })])).failure.code).toBe('invalid-event');
  expect(calls).toEqual([]);
});

test('a route needs the key and the mapped fields', () => {
  const config = configWith({ ...LOGIN, key: 'Serial__c', map: { Title__c: '{{Name}}' } });
  expect(config.rules[0].routes[0].needs).toEqual(['Serial__c', 'Name']);
});

test.each([
  [{}, 'Name what to write'],
  [{ fields: 'Name', key: 'Ref__c' }, 'Give its value in map'],
  [{ fields: 'Name', map: { name: 'x' } }, 'among the fields too'],
  [{ fields: 'Name', loginUrl: 'http://example.com' }, 'would travel unprotected'],
])('%j is a mistake', (settings, message) => {
  expect(() => configWith({ ...LOGIN, ...settings })).toThrow(message);
});
