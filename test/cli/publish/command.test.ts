import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { runCli } from '../../support/cli.ts';
import { OPPORTUNITY, SECRETS } from '../../support/configs.ts';
import { scriptedServer } from '../../support/http-server.ts';
import { startTestHub } from '../../support/test-hub.ts';

async function setUp() {
  const hub = await startTestHub({
    clients: {
      ops: { secret: SECRETS.ops, admin: true },
      crm: { secret: SECRETS.crm, publish: ['Opportunity'] },
      erp: { secret: SECRETS.erp, subscribe: ['Opportunity'] },
    },
    objects: { Opportunity: OPPORTUNITY },
    events: { Order__e: { fields: { Name: 'text' } } },
    rules: {
      won: {
        object: 'Opportunity',
        on: 'becomes-true',
        when: 'StageName = "Won"',
        publish: { event: 'Order__e', fields: { Name: 'Name' } },
      },
    },
  });
  const cwd = hub.site.folder;
  const save = (content) => writeFileSync(join(cwd, 'rows.csv'), content);
  const run = (flags = [], name = 'Opportunity') => runCli(['publish', name, 'rows.csv', ...flags], { hub, cwd });
  const publish = async (content, flags = [], name = 'Opportunity') => {
    if (content) save(content);
    const result = await run(flags, name);
    expect(result.code, result.stderr).toBe(0);
    return result;
  };
  const events = async (name = 'Opportunity') => {
    await hub.idle();
    return (await hub.get(`/v1/events/${name}?after=0&limit=1000`)).events;
  };
  const names = async (name = 'Opportunity') => (await events(name)).map(({ fields }) => fields.Name);
  const record = async (id) => {
    await hub.idle();
    return JSON.parse((await runCli(['trace', id, '--json'], { hub })).stdout).records[0];
  };
  return { hub, save, run, publish, events, names, record };
}

it('publishes nothing from a file with bad rows, and everything once it is mended', async () => {
  const { save, run, publish, names } = await setUp();
  save('Name,Amount\na,1\nb,two\n,3\n');
  const { code, stderr } = await run();
  expect(code).toBe(1);
  expect(stderr).toMatch(
    /^rows.csv, line 3: Amount must .*\nrows.csv, line 4: Name is required.\nFound 2 bad rows in 3.\nNothing was/,
  );
  expect(JSON.parse((await run(['--json'])).stdout)).toMatchObject({
    rows: 3,
    badRows: 2,
    published: 0,
    errors: [{ line: 3, field: 'Amount' }, { line: 4 }],
  });
  await publish('Name,Amount\na,1\nb,2\nc,3\n', ['--dry-run']);
  expect(await names()).toEqual([]);
  expect((await publish(null, ['--token', SECRETS.crm])).stdout).toBe('Published 3 rows to Opportunity.\n');
  expect(await names()).toEqual(['a', 'b', 'c']);
});

it('keeps equal rows with no Id apart, and adds only the new rows of an edited file', async () => {
  const { publish, events } = await setUp();
  await publish('Name\na\na\n');
  await publish('Name\nb\na\na\na\n');
  const found = await events();
  expect(found.map(({ fields }) => fields.Name)).toEqual(['a', 'a', 'b', 'a']);
  expect(new Set(found.map(({ id }) => id)).size).toBe(4);
});

it("does not apply a record's history twice, even from a new copy of the file", async () => {
  const { publish, names } = await setUp();
  const history = 'Id,Name,StageName\n1,a,Open\n1,a,Won\n';
  await publish(history);
  await publish(history);
  expect(await names('Order__e')).toEqual(['a']);
});

it('does not undo a later change on a second run, but lets a later file set the record back', async () => {
  const { hub, publish, names } = await setUp();
  await publish('Id,Name\n1,first\n');
  await hub.publish({ id: '1', fields: { Name: 'second' } });
  await publish(null);
  expect(await names()).toEqual(['first', 'second']);
  await publish('Id,Name\n1,first\n');
  expect(await names()).toEqual(['first', 'second', 'first']);
});

it('drops a repeated file of platform events, but not equal events in another file or under a label', async () => {
  const { hub, publish, names } = await setUp();
  await publish('Name\na\na\n', [], 'Order__e');
  expect((await runCli(['publish', 'Order__e', '-'], { hub, input: '[{"Name":"a"},{"Name":"a"}]' })).code).toBe(0);
  expect(await names('Order__e')).toEqual(['a', 'a']);
  await publish('Name\na\nb\n', [], 'Order__e');
  await publish(null, ['--label', 'tuesday'], 'Order__e');
  expect((await names('Order__e')).join('')).toBe('aaabab');
});

it("keeps a row's own event ID", async () => {
  const { publish, events } = await setUp();
  await publish('eventId,Name\ne1,a\n', [], 'Order__e');
  await publish('eventId,Name\ne1,a\ne2,a\n', [], 'Order__e');
  expect((await events('Order__e')).map(({ eventId }) => eventId)).toEqual(['e1', 'e2']);
});

it('loads a snapshot of many requests in order, firing no rule then or on a later edit', async () => {
  const { publish, names, record } = await setUp();
  const rows = Array.from({ length: 5000 }, (_, index) => `${index % 100},n${index},Won\n`);
  await publish(`Id,Name,StageName\n${rows.join('')}`, ['--snapshot']);
  await publish('Id,Amount\n99,5\n', ['--change', 'update']);
  expect((await record('99')).fields).toMatchObject({ Name: 'n4999', StageName: 'Won', Amount: 5 });
  expect(await names('Order__e')).toEqual([]);
});

it('stops a file whose missing columns would blank stored values, until it is told what is meant', async () => {
  const { hub, save, run, publish, record } = await setUp();
  await hub.publish([
    { id: '1', fields: { Name: 'a' } },
    { id: '2', fields: { Name: 'b', StageName: 'Open' } },
  ]);
  expect((await publish('Id,Name,Amount\n1,a,1\n3,new,3\n', ['--token', SECRETS.crm])).stderr).toBe('');
  save('Id,Name\n3,c\n4,d\n2,b2\n');
  for (const [flags, change] of [
    [[], 'upsert'],
    [['--snapshot'], 'snapshot'],
  ]) {
    expect(await run(flags)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(
        `line 2: The file leaves out StageName, Amount, .* 2 rows.*--change update.*--change ${change}.\nNothing was`,
      ),
    });
  }
  expect((await record('2')).fields).toMatchObject({ Name: 'b' });
  await publish(null, ['--change', 'update']);
  expect((await record('2')).fields).toMatchObject({ Name: 'b2', StageName: 'Open' });
  await publish(null, ['--change', 'upsert']);
  expect((await record('2')).fields.StageName ?? null).toBeNull();
  expect((await hub.get('/v1/actions')).actions).toEqual([]);
});

const MATCH = ['--match', 'order_number'];
const order = (id, OrderNumber__c) => ({ id, fields: { Name: id, StageName: 'Open', OrderNumber__c } });

it('--match updates the record that has the key, creates the others, and is safe to repeat', async () => {
  const { hub, publish, events, record } = await setUp();
  await hub.publish(order('a', 'SO-1'));
  await publish('eventId,OrderNumber__c,Name,Amount\ne1,SO-1,a,5\ne2,SO-2,b,6\n', [...MATCH, '--token', SECRETS.crm]);
  await publish(null, ['--match', 'ordernumber__c']);
  expect((await events()).map(({ change }) => change)).toEqual(['upsert', 'update', 'create']);
  expect(await hub.findings()).toEqual([]);
  await publish('OrderNumber__c,Amount\nSO-1,7\n', MATCH);
  expect((await record('a')).fields).toEqual({ Name: 'a', StageName: 'Open', OrderNumber__c: 'SO-1', Amount: 7 });

  const { stdout, stderr } = await publish('OrderNumber__c\nSO-1\nSO-9\n', [...MATCH, '--change', 'delete']);
  expect([stdout, stderr]).toEqual(['Published 1 row to Opportunity.\n', 'Found no record to delete for 1 row.\n']);
  expect((await record('a')).state).toBe('deleted');
});

it('--match refuses Id as the key, a change of Id, and a row that matches several records', async () => {
  const { hub, save, run, events } = await setUp();
  await hub.publish([order('a', 'SO-1'), order('b', 'SO-1'), order('c', 'SO-2'), order('d', 'SO-3')]);
  save('Id,OrderNumber__c,Amount\n,SO-1,1\nx,SO-2,1\nd,SO-4,1\n,,1\nd,SO-3,1\n,SO-3,1\n,SO-5,1\n,SO-6,x\n');
  expect(await run(['--match', 'Id'])).toMatchObject({ code: 2, stderr: expect.stringContaining('internal key') });
  expect(await run(['--match', 'Name'])).toMatchObject({ code: 2, stderr: expect.stringContaining('order_number') });
  const { errors } = JSON.parse((await run([...MATCH, '--json'])).stdout);
  expect(errors.map(({ line, message }) => `${line} ${message}`)).toEqual([
    '2 2 records have the order_number "SO-1". See: postrider unicity findings',
    '3 c has the order_number "SO-2", and its Id cannot change to x.',
    '4 d exists, but does not have the order_number "SO-4".',
    '5 To be matched, a row needs OrderNumber__c.',
    '7 An earlier row has the order_number "SO-3" too.',
    '8 Name is required.',
    expect.stringMatching(/^9 Amount must/),
  ]);
  save('OrderNumber__c,Name\nSO-5,e\n');
  expect((await run([...MATCH, '--change', 'update'])).stderr).toContain('No record has the order_number "SO-5".');
  expect(await events()).toHaveLength(4);
});

/** Stands before a hub, and answers each publish with what `status` gives, after the hub has stored it. */
async function lossyProxy(hub, status) {
  let publishes = 0;
  return scriptedServer(async (response, { url, body }) => {
    const answer = await hub.request(body ? 'POST' : 'GET', url, body || undefined);
    const code = body ? status(++publishes) : answer.status;
    if (code === 'reset') response.destroy();
    else response.writeHead(code, { 'content-type': 'application/json' }).end(answer.text);
  });
}

it('tries again after a 503 or a lost answer, with no second effect', async () => {
  const { hub, publish, names } = await setUp();
  const proxy = await lossyProxy(hub, (count) => [503, 'reset', 202][count - 1]);
  expect((await publish('Name\na\n', ['--url', proxy.url], 'Order__e')).stderr).toContain('answered 503. Trying again');
  expect(proxy.requests).toHaveLength(4);
  expect(await names('Order__e')).toEqual(['a']);
});

it('says how far it got when the hub stays away, and a second run finishes the job', async () => {
  const { hub, save, run, publish } = await setUp();
  const proxy = await lossyProxy(hub, (count) => (count === 1 ? 202 : 503));
  save(`Name\n${'a\n'.repeat(4500)}`);
  const { code, stderr } = await run(['--url', proxy.url, '--retry-for', '0s'], 'Order__e');
  expect([code, stderr]).toEqual([3, expect.stringContaining('confirmed 2,000 of 4,500 rows')]);
  await publish(null, [], 'Order__e');
  await hub.idle();
  let count = 0;
  for (let after = 0; after !== undefined; ) {
    const { events } = await hub.get(`/v1/events/Order__e?after=${after}&limit=1000`);
    count += events.length;
    after = events.at(-1)?.replayId;
  }
  expect(count).toBe(4500);
});

it('refuses a missing file, a snapshot of events and a client that may not publish', async () => {
  const { save, run } = await setUp();
  expect(await run()).toMatchObject({ code: 2, stderr: 'There is no file rows.csv.\n' });
  save('Name\na\n');
  expect(await run(['--snapshot'], 'Order__e')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('event type'),
  });
  expect(await run(['--token', SECRETS.erp])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('may not publish'),
  });
});
