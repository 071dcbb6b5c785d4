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

it('says which fields a file with fewer columns makes blank', async () => {
  const { publish } = await setUp();
  expect((await publish('Id,Name,Amount\n1,a,1\n', ['--dry-run'])).stderr).toContain(
    'blank: StageName, OrderNumber__c.',
  );
});

/** Stands before a hub, and answers each publish with what `status` gives, after the hub has stored it. */
async function lossyProxy(hub, status) {
  let publishes = 0;
  return scriptedServer(async (response, { url, body }) => {
    const answer = await hub.request(body ? 'POST' : 'GET', url, body || undefined);
    const code = body ? status(++publishes) : answer.status;
    if (code === 'reset') response.destroy();
    else response.writeHead(code).end(answer.text);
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
