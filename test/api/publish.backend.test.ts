import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { orders, SECRETS } from '../support/configs.ts';
import { startListener } from '../support/recording-listener.ts';
import { startTestHub } from '../support/test-hub.ts';

const PATH = '/v1/events/Opportunity';
const EVERY_TYPE = {
  Name: { type: 'text', required: true },
  Amount: 'number',
  Count: 'integer',
  Won: 'boolean',
  Day: 'date',
  At: 'datetime',
  Owner: 'id',
};

async function start(object: object = {}) {
  const listener = await startListener();
  const hub = await startTestHub(orders(listener.url, { objects: { Opportunity: { fields: EVERY_TYPE, ...object } } }));
  return { hub, listener };
}

const bearer = (token: string) => ({ authorization: `Bearer ${token}` });

describe('publishing', () => {
  test('takes one event, an array, NDJSON and gzip under rising replay IDs', async () => {
    const { hub } = await start();
    const line = (Name: string) => JSON.stringify({ fields: { Name } });
    const answers = [
      await hub.request('POST', PATH, `\uFEFF${line('a')}`),
      await hub.request('POST', '/v1/events/opportunity/', `[${line('b')},${line('c')}]`),
      await hub.request('POST', PATH, `${line('d')}\r\n\r\n${line('e')}\r\n`, {
        'content-type': 'application/x-ndjson',
      }),
      await hub.request('POST', PATH, gzipSync(line('f')), { 'content-encoding': 'gzip' }),
    ];
    expect(answers.map(({ status }) => status)).toEqual([202, 202, 202, 202]);
    expect(answers.flatMap(({ json }) => json.events.map(({ replayId }) => replayId))).toEqual([1, 2, 3, 4, 5, 6]);

    await hub.idle();
    const { events, next } = await hub.get(`${PATH}?after=2&limit=3`);
    expect(events.map(({ fields }) => fields.Name)).toEqual(['c', 'd', 'e']);
    expect(events[0]).toMatchObject({ ...answers[1].json.events[1], change: 'create', publishedBy: 'client:ops' });
    expect(next).toBe(5);
    expect((await hub.get(`${PATH}?after=6`)).events).toEqual([]);
    expect((await hub.request('GET', `${PATH}?after=7`)).status).toBe(400);
  });

  test('keeps a supplied ID, makes a v7 UUID without one, and gives a retry the same ID', async () => {
    const { hub } = await start();
    const retried = { eventId: 'e-1', fields: { Name: 'c' } };
    const [supplied, inFields, made, first, again] = await hub.publish([
      { id: 42, fields: { Name: 'a' } },
      { fields: { Id: 'row-7', Name: 'a' } },
      { fields: { Name: 'b' } },
      retried,
      retried,
    ]);
    expect([supplied.id, inFields.id]).toEqual(['42', 'row-7']);
    expect(made.id).toMatch(/^[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/);
    expect(again.id).toBe(first.id);
  });

  test('makes and demands IDs of 18 characters where the object says so', async () => {
    const { hub } = await start({ id: 'salesforce' });
    const [made, short] = await hub.publish([
      { fields: { Name: 'a' } },
      { id: '00D7F00000107Xs', fields: { Name: 'b' } },
    ]);
    expect(made.id).toMatch(/^[a-zA-Z0-9]{18}$/);
    expect(short.id).toBe('00D7F00000107XsUAI');
    expect((await hub.request('POST', PATH, { id: '42', fields: { Name: 'c' } })).status).toBe(422);
  });

  test('changes no value on the way to the listener or to a reader', async () => {
    const { hub, listener } = await start();
    const Name = ' 🚚 <a href="x">&amp;</a> ]]>\r\n\ttwo ';
    await hub.publish(
      `{"id":9223372036854775807,"fields":{"name":${JSON.stringify(Name)},"AMOUNT":12345678901234567890.123456789,` +
        `"count":-9223372036854775808,"Won":false,"Day":"2028-02-29","At":"2027-03-01T00:30:00.123456+01:00","Owner":null}}`,
    );
    await hub.idle();
    expect(listener.accepted[0].fields).toEqual({
      Id: '9223372036854775807',
      Name,
      Amount: '12345678901234567890.123456789',
      Count: '-9223372036854775808',
      Won: 'false',
      Day: '2028-02-29',
      At: '2027-02-28T23:30:00.123456Z',
    });
    expect((await hub.request('GET', PATH)).text).toContain(
      '"Amount":12345678901234567890.123456789,"Count":-9223372036854775808',
    );
  });

  test('carries an event of 1 MB', async () => {
    const { hub, listener } = await start();
    const Name = 'é'.repeat(524_000);
    await hub.publish(Array(3).fill({ fields: { Name } }));
    await hub.idle();
    expect(listener.values('Name').map((value) => value === Name)).toEqual([true, true, true]);
  });
});

describe('bad input', () => {
  test('is refused with the index, the field and the cause, and nothing of the request is stored', async () => {
    const { hub } = await start();
    const cases: [unknown, string | undefined, RegExp][] = [
      [{ fields: {} }, 'Name', /required/],
      [{ fields: { Name: '' } }, 'Name', /required/],
      [{ fields: { Name: 7 } }, 'Name', /text in quotes/],
      [{ fields: { Name: 'a\u0000b' } }, 'Name', /U\+0000 at position 2/],
      [{ fields: { Name: '\ud83d' } }, 'Name', /U\+D83D/],
      [{ fields: { Name: 'a', name: 'b' } }, 'name', /twice/],
      [{ fields: { Name: 'a', Amont: 1 } }, 'Amont', /Did you mean Amount\?/],
      [{ fields: { Name: 'a', Amount: '1,5' } }, 'Amount', /must be a number/],
      [{ fields: { Name: 'a', Amount: '1e999' } }, 'Amount', /more than 300 digits/],
      [{ fields: { Name: 'a', Count: 1.5 } }, 'Count', /whole number/],
      [{ fields: { Name: 'a', Count: '9223372036854775808' } }, 'Count', /64 bits/],
      [{ fields: { Name: 'a', Won: 'yes' } }, 'Won', /true or false/],
      [{ fields: { Name: 'a', Day: '2027-02-29' } }, 'Day', /calendar/],
      [{ fields: { Name: 'a', At: '2027-01-01T10:00:00' } }, 'At', /no time zone/],
      [{ fields: { Name: { first: 'a' } } }, 'Name', /not an object/],
      [{ Name: 'a' }, 'Name', /inside fields/],
      [{ id: 'a' }, 'fields', /needs fields/],
      [{ id: '', fields: { Name: 'a' } }, 'id', /empty/],
      [{ id: 'x'.repeat(256), fields: { Name: 'a' } }, 'id', /255/],
      [{ id: 'a', fields: { Id: 'b', Name: 'a' } }, 'Id', /differ/],
      [{ change: 'update', fields: { Amount: 1 } }, 'id', /needs the id/],
      [{ change: 'update', id: 'a', fields: { Name: null } }, 'Name', /required/],
      [{ change: 'insert', fields: { Name: 'a' } }, 'change', /must be one of/],
      [{ version: 'soon', fields: { Name: 'a' } }, 'version', /number/],
      ['text', undefined, /must be an object/],
    ];
    const { status, headers, json } = await hub.request('POST', PATH, [
      { fields: { Name: 'good' } },
      ...cases.map(([event]) => event),
    ]);
    expect([status, json.code]).toEqual([422, 'invalid-events']);
    expect(headers.get('content-type')).toContain('application/problem+json');
    expect(json.errors).toEqual(
      cases.map(([, field, cause], index) => ({ index: index + 1, field, message: expect.stringMatching(cause) })),
    );
    expect((await hub.channel()).replayId).toBe(0);
  });

  test('that cannot be read, or is past a limit, is refused as a whole', async () => {
    const { hub } = await start();
    const good = '{"fields":{"Name":"a"}}';
    const cases: [string | Uint8Array, Record<string, string>, number, RegExp][] = [
      ['', {}, 400, /not JSON/],
      [`${good}\n${good}`, {}, 400, /x-ndjson/],
      [`${good}\n{`, { 'content-type': 'application/x-ndjson' }, 400, /Event 1/],
      [Buffer.from('{"fields":{"Name":"café"}}', 'latin1'), {}, 400, /UTF-8/],
      [`${'['.repeat(100_000)}1.2345678901234567891${']'.repeat(100_000)}`, {}, 400, /not JSON/],
      [good, { 'content-encoding': 'gzip' }, 400, /could not be read/],
      [`[${good},{"fields":{"Name":"${'x'.repeat(1_048_576)}"}}]`, {}, 413, /Event 1.*1 MB.*Name/],
      [`[${Array(10_001).fill(good)}]`, {}, 413, /limit is 10000/],
      [' '.repeat(11 * 1024 * 1024), {}, 413, /10 MB/],
      [gzipSync(' '.repeat(11 * 1024 * 1024)), { 'content-encoding': 'gzip' }, 413, /10 MB/],
    ];
    for (const [body, headers, status, cause] of cases) {
      expect((await hub.request('POST', PATH, body, headers)).json).toMatchObject({
        status,
        detail: expect.stringMatching(cause),
      });
    }
    expect((await hub.channel()).replayId).toBe(0);
  });
});

test('each client may do only what it was granted', async () => {
  const { hub } = await start();
  const event = { fields: { Name: 'a' } };
  const statuses = async (headers: Record<string, string>) => [
    (await hub.request('POST', PATH, event, headers)).status,
    (await hub.request('GET', PATH, undefined, headers)).status,
    (await hub.request('GET', '/v1/destinations/erp/wsdl', undefined, headers)).status,
    (await hub.request('GET', '/v1/messages', undefined, headers)).status,
  ];
  expect(await statuses({ authorization: '' })).toEqual([401, 401, 401, 401]);
  expect(await statuses(bearer('wrong'))).toEqual([401, 401, 401, 401]);
  expect(await statuses(bearer(SECRETS.crm))).toEqual([202, 403, 403, 403]);
  expect(await statuses(bearer(SECRETS.erp))).toEqual([403, 200, 200, 403]);
  expect(await statuses(bearer(SECRETS.ops))).toEqual([202, 200, 200, 200]);
  expect((await hub.request('POST', '/v1/events/Oportunity', event)).json.detail).toContain(
    'Did you mean Opportunity?',
  );
});
