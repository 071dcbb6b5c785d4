import { parse } from 'lossless-json';
import { describe, expect, test } from 'vitest';
import { configWith, transportWith } from '../support/destinations.ts';
import { scriptedServer } from '../support/http-server.ts';
import { AWKWARD_VALUES, notification } from '../support/outbound-messages.ts';

const TRICKY = 'a", "b": "\\ é📦\r\nx: y&z=1/../?#%41 {{Id}} $&';
const withDigits = (json) => parse(json, null, (digits) => digits);

async function webhook(settings = {}, answer = (response) => response.end()) {
  const { url, requests } = await scriptedServer(answer);
  const { path = '', ...rest } = settings;
  return { requests, ...(await transportWith({ type: 'webhook', url: url + path, ...rest })) };
}

test('a message says what happened to which record', async () => {
  const { transport, requests } = await webhook({ fields: ['Name', 'IsWon'] });
  const deleted = notification(7, { Name: 'A' }, { change: 'DELETE' });
  expect(await transport.send([deleted])).toEqual({ status: 200 });
  expect(requests[0].headers['content-type']).toBe('application/json');
  expect(JSON.parse(requests[0].body)).toEqual({
    id: deleted.id,
    type: 'Opportunity.deleted',
    timestamp: '1970-01-01T00:00:00.000Z',
    replayId: 7,
    recordId: 'r7',
    data: { Name: 'A', IsWon: null },
  });
});

test('a batch is a list even of one, with every character and digit', async () => {
  const { send, requests } = await webhook({ batchSize: 100 });
  await send(...AWKWARD_VALUES);
  await send({ Name: 'A' });
  expect(withDigits(requests[0].body).map(({ data }) => data)).toMatchObject(AWKWARD_VALUES);
  expect(requests[0].body).toContain('"Serial__c":9223372036854775807');
  expect(JSON.parse(requests[1].body)).toHaveLength(1);
});

test('in a JSON template a field is text inside quotes, and keeps its type outside them', async () => {
  const body = '{"text": "say \\"{{Name}}\\"{{IsWon}}", "n": {"name": {{Name}}, "won": {{IsWon}}, "sum": {{Amount}}}}';
  const { send, requests } = await webhook({ body });
  await send({ Name: TRICKY, Amount: '0.1000000000000000000001' });
  expect(JSON.parse(requests[0].body)).toEqual({ text: `say "${TRICKY}"`, n: { name: TRICKY, won: null, sum: 0.1 } });
  expect(requests[0].body).toContain(': 0.1000000000000000000001}');
});

test('text stays text in a form, a path, a query and a header', async () => {
  const { send, requests } = await webhook({
    path: '/orders/{{Name}}?q={{Name}}&k=1',
    headers: { 'X-Name': '{{Name}}' },
    contentType: 'application/x-www-form-urlencoded',
    body: 'name={{Name}}&n=1',
  });
  await send({ Name: TRICKY });
  const { pathname, searchParams } = new URL(requests[0].url, 'http://127.0.0.1');
  expect(pathname.split('/').map(decodeURIComponent)).toEqual(['', 'orders', TRICKY]);
  expect(Object.fromEntries(searchParams)).toEqual({ q: TRICKY, k: '1' });
  expect(decodeURIComponent(requests[0].headers['x-name'])).toBe(TRICKY);
  expect(Object.fromEntries(new URLSearchParams(requests[0].body))).toEqual({ name: TRICKY, n: '1' });
});

test.each(['..', '.', null])('the value %s in a path is refused, not sent to another resource', async (Name) => {
  const { send, requests } = await webhook({ path: '/orders/{{Name}}/', method: 'DELETE' });
  expect((await send({ Name })).failure.code).toBe('invalid-event');
  expect(requests).toEqual([]);
});

test('a DELETE may go with no body', async () => {
  const methods = [];
  const settings = { path: '/orders/{{Id}}', method: 'DELETE', body: '' };
  const { send, requests } = await webhook(settings, (response) => methods.push(response.end().req.method));
  await send();
  expect([methods, requests]).toMatchObject([['DELETE'], [{ url: '/orders/r1', body: '' }]]);
});

test('the fixed part of a path with a field in it stays secret', async () => {
  const { send } = await webhook({ path: '/in/my-topic/{{Id}}' }, (reply, { url }) => reply.writeHead(400).end(url));
  expect((await send()).reply).toBe('/***/r1');
});

test("a 404 for one record's own address is that record's problem", async () => {
  const { send } = await webhook({ path: '/orders/{{Id}}' }, (response) => response.writeHead(404).end());
  expect((await send()).failure.code).toBe('http-error');
});

test("a record's text cannot call a Slack channel, though the template can", async () => {
  const body = '{"text": "<!here> {{Name}}", "alt": {{Name}}}';
  expect(configWith({ type: 'webhook', url: 'https://hooks.slack.com/a', body }).destinations.all[0].body.escape).toBe(
    'slack',
  );
  const { send, requests } = await webhook({ body, escape: 'slack' });
  await send({ Name: '<!channel> &' });
  const escaped = '&lt;!channel&gt; &amp;';
  expect(JSON.parse(requests[0].body)).toEqual({ text: `<!here> ${escaped}`, alt: escaped });
});

describe('at load', () => {
  const load = (settings, rule?) => configWith({ type: 'webhook', url: 'https://example.com/', ...settings }, rule);

  test('a route needs the fields of the body, the URL and the headers', () => {
    const config = load({ url: 'https://example.com/{{AccountId}}', body: '{{name}}', headers: { N: '{{Amount}}' } });
    expect(config.rules[0].routes[0].needs).toEqual(['Name', 'AccountId', 'Amount']);
  });

  test('deletes may mix with updates only where the message tells them apart', () => {
    const mixed = { on: ['change', 'delete'] };
    expect(() => load({ body: '{{Name}}' }, mixed)).toThrow('a delete looks like an update');
    expect(() => load({ body: '[{{Name}}, {{ChangeType}}]' }, mixed)).not.toThrow();
    expect(() => load({}, mixed)).not.toThrow();
  });

  test.each([
    [{ type: 'webhok' }, 'Did you mean webhook?'],
    [{ body: '{"a": "{{Nam}}"}' }, 'Did you mean Name?'],
    [{ body: '{"a": "{{Name}"}' }, "followed by a field's name"],
    [{ body: '{"a": {{Name}}' }, 'This is not JSON'],
    [{ body: '{ {{Name}}: 1}' }, 'This is not JSON'],
    [{ body: '"\\{{Name}}"' }, 'This is not JSON'],
    [{ body: { text: 'hi' } }, 'Put single quotes round JSON'],
    [{ body: '<a/>', contentType: 'text/html' }, 'Must be application/json'],
    [{ body: 'a', contentType: 'text/plain', batchSize: 2 }, 'Only JSON goes in batches'],
    [{ url: 'https://{{Name}}.example.com/' }, 'only in the path or the query'],
    [{ url: 'https://example.com/{{Id}}', batchSize: 2 }, 'needs batchSize: 1'],
    [{ headers: { A: '{{Id}}' }, batchSize: 2 }, 'needs batchSize: 1'],
    [{ headers: { 'Content-Length': '1' } }, 'sets this header itself'],
    [{ rateLimit: '5' }, 'such as 10/s'],
    [{ object: undefined }, 'Give it object: Opportunity'],
  ])('%j is a mistake', (settings, message) => {
    expect(() => load(settings)).toThrow(message);
  });
});
