import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { loadConfig } from '../../src/config/load.ts';
import { CLI, runCli } from '../support/cli.ts';
import { orders, SECRETS, scratchFolder } from '../support/configs.ts';
import { scriptedServer } from '../support/http-server.ts';
import { startListener } from '../support/recording-listener.ts';
import { startTestHub } from '../support/test-hub.ts';

/** A hub with a dead letter of `a`, a held duplicate `b`, and a set-aside event. Its listener has recovered since. */
async function troubledHub() {
  const listener = await startListener(() => 500);
  const hub = await startTestHub(
    orders(listener.url, { erp: { retry: { first: '10ms', max: '10ms', deadline: '10ms' } } }),
  );
  await hub.publish(
    '[{"id":"a","fields":{"Name":"\u009b31mAcme","Amount":12345678901234567890.5,"OrderNumber__c":"SO-1"}},' +
      '{"id":"b","fields":{"Name":"Twin","OrderNumber__c":"SO-1"}},{"change":"create","id":"a","fields":{"Name":"Other"}}]',
  );
  await hub.until({ dead: 1, held: 1 });
  listener.answer = () => 'ack';
  const [dead] = await hub.messages('state=dead');
  return { hub, listener, dead, cli: (line: string) => runCli(line.split(' '), { hub }) };
}

test('an admin finds a dead letter, reads why it died and re-queues it', async () => {
  const { hub, dead, cli } = await troubledHub();
  expect(await cli('status --check')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/erp +up +0 +1 +1 .*! erp has dead letters: 1/s),
  });
  expect((await cli('messages list --state dead')).stdout).toMatch(
    new RegExp(`^ID +DESTINATION.*\n${dead.id} +erp +a +dead .*500.*\n$`),
  );

  const shown = (await cli(`messages show ${dead.id}`)).stdout;
  expect(shown).toMatch(/Amount +12345678901234567890\.5\n.*Attempts.* 500 /s);
  expect(shown).not.toContain('\u009b');
  expect((await cli(`messages show ${dead.id} --json`)).stdout).toContain('"Amount":12345678901234567890.5');

  expect(await cli('messages requeue')).toMatchObject({ code: 2, stderr: expect.stringContaining('--all') });
  expect(await cli('messages requeue --destination erp')).toMatchObject({
    code: 0,
    stdout: 'Re-queued 1 dead message.\n',
  });
  await hub.until({ delivered: 1 });
  expect(await cli(`messages requeue ${dead.id}`)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no dead message'),
  });
});

test('what cannot be undone gives its count and waits for --yes', async () => {
  const { hub, cli } = await troubledHub();
  expect(await cli('messages discard --all')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/Discard 2 waiting messages\?.*--yes/),
  });
  expect(await hub.destination()).toMatchObject({ dead: 1, held: 1 });
  expect((await cli('messages release --record b --yes --json')).stdout).toBe('{"count":1}\n');
  await hub.until({ delivered: 1 });
  expect((await cli('messages discard --all --yes')).stdout).toBe('Discarded 1 waiting message.\n');
});

test('a trace starts from an ID or a key, and shows where each message ended', async () => {
  const { hub, dead, cli } = await troubledHub();
  await hub.process({ change: 'update', id: 'a', fields: { StageName: 'Won' } });
  expect((await cli('trace a')).stdout).toMatch(
    new RegExp(`Events.* 1 .*upsert.* 4 .*update.*Set aside.*exists already.*${dead.id}.*dead`, 's'),
  );
  expect(JSON.parse((await cli('trace SO-1 --json')).stdout).records.map(({ id }) => id)).toEqual(['a', 'b']);
  expect(await cli('trace nothing')).toMatchObject({ code: 1, stdout: 'No record has the ID or key nothing.\n' });
});

test('events are listed from a replay ID, and a set-aside one is applied', async () => {
  const { hub, cli } = await troubledHub();
  expect((await cli('events set-aside Opportunity')).stdout).toMatch(/\n3 .*create +a +a exists already/);
  expect((await cli('events apply Opportunity 3')).stdout).toBe('Applied 1 set-aside event.\n');
  await hub.process([]);
  expect((await cli('events list Opportunity --after 2')).stdout).toMatch(
    /\n4 .*upsert +a +\{"Name":"Other"\}\n\n.*--after 4/,
  );
  expect(await cli('events discard Opportunity 3')).toMatchObject({ code: 1 });
  expect(await cli('events rebase Opportunity --yes')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('matches the store already'),
  });
});

test('a destination is paused and resumed, and gives its WSDL', async () => {
  const { hub, cli } = await troubledHub();
  expect((await cli('destinations pause erp')).stdout).toContain('erp is paused');
  expect((await cli('destinations list')).stdout).toMatch(/\nerp +paused/);
  expect((await cli('destinations resume erp')).stdout).toContain('erp is up');
  expect((await cli('destinations wsdl erp')).stdout.trim()).toBe((await hub.get('/v1/destinations/erp/wsdl')).trim());
});

test('the hub and an admin secret are found in the config, and exit codes tell failures apart', async () => {
  const { hub } = await troubledHub();
  const cwd = hub.site.folder;
  hub.site.write({ listen: { port: new URL(hub.url).port } });
  expect(await runCli(['status'], { cwd })).toMatchObject({ code: 0 });
  expect(await runCli(['status', '--token', 'wrong'], { cwd })).toMatchObject({
    code: 1,
    stderr: 'No client has this secret.\n',
  });
  expect(await runCli(['status', '--nonsense'], { cwd })).toMatchObject({ code: 2 });
  hub.site.write({ listen: { port: new URL(hub.url).port }, rules: { bad: {} } });
  expect(await runCli(['reload'], { cwd })).toMatchObject({ code: 2, stderr: expect.stringContaining('rules.bad') });
  await hub.stop();
  expect(await runCli(['status'], { cwd })).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('Is it running?'),
  });
});

test('status names the nodes when there are several', async () => {
  const { json } = await (await startTestHub({})).request('GET', '/v1/status');
  const nodes = [
    { name: 'east', currentConfig: true },
    { name: 'west', currentConfig: false },
  ];
  const hub = await scriptedServer((response) =>
    response.setHeader('content-type', 'application/json').end(JSON.stringify({ ...json, nodes })),
  );
  expect((await runCli(['status'], { hub })).stdout).toMatch(/^east +current\nwest +other$/m);
});

test('init writes a private config with fresh secrets, and never overwrites one', async () => {
  const folders = [scratchFolder(), scratchFolder()];
  for (const cwd of folders) expect(await runCli(['init'], { cwd })).toMatchObject({ code: 0 });
  const files = folders.map((folder) => join(folder, 'postrider.yaml'));
  expect(new Set(files.flatMap((file) => loadConfig(file).clients.map(({ secret }) => secret))).size).toBe(4);
  expect(statSync(files[0]).mode & 0o077).toBe(0);

  const before = readFileSync(files[0], 'utf8');
  expect(await runCli(['init'], { cwd: folders[0] })).toMatchObject({ code: 1 });
  expect(readFileSync(files[0], 'utf8')).toBe(before);
});

test.each([
  ['messages discard --all', 'Discarded 2 waiting messages.'],
  ['events discard Opportunity --all', 'Discarded 1 set-aside event.'],
])('%s takes nothing that came while it was asking', async (command, outcome) => {
  const { hub } = await troubledHub();
  const env = { POSTRIDER_URL: hub.url, POSTRIDER_TOKEN: SECRETS.ops };
  const asTerminal = 'data:text/javascript,process.stdin.isTTY=true';
  const child = spawn(process.execPath, ['--import', asTerminal, CLI, ...command.split(' ')], { env });
  onTestFinished(() => void child.kill());
  await once(child.stderr, 'data');
  await hub.process([
    { id: 'c', fields: { Name: 'Triplet', OrderNumber__c: 'SO-1' } },
    { id: 'b', change: 'create', fields: { Name: 'Again' } },
  ]);
  child.stdin.end('y\n');
  expect(await text(child.stdout)).toBe(`${outcome}\n`);
});

test('sources discard --all asks with the count, and passes on its bound', async () => {
  const answer = { sources: [{ name: 'shop', unread: 2, upTo: 7 }], count: 2 };
  const hub = await scriptedServer((response) =>
    response.setHeader('content-type', 'application/json').end(JSON.stringify(answer)),
  );
  const args = ['sources', 'discard', 'shop', '--all'];
  expect((await runCli(args, { hub })).stderr).toContain('Discard 2 unread events?');
  await runCli([...args, '--yes'], { hub });
  expect(JSON.parse(hub.requests.at(-1).body)).toEqual({ all: true, upTo: 7 });
});
