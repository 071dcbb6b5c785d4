import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { expect, onTestFinished, test, vi } from 'vitest';
import { withProgress } from '../../src/operations/progress.ts';
import { runCli } from '../support/cli.ts';
import { orders, scratchFolder } from '../support/configs.ts';
import { startTestHub } from '../support/test-hub.ts';
import { order, ordersFrom, startDeadHub, startTroubledHub } from './trouble.ts';

const rowsOf = (csv: string) => parse(csv, { columns: true, bom: true }) as Record<string, string>[];

async function startPausedHub(events: object[]) {
  const hub = await startTestHub(orders('http://127.0.0.1:9/'));
  await hub.post('/v1/destinations/erp/pause');
  for (let start = 0; start < events.length; start += 1000) await hub.process(events.slice(start, start + 1000));
  return hub;
}

test('waiting messages are grouped by state, destination and cause, and the status names every part', async () => {
  const { hub } = await startTroubledHub();
  await hub.post('/v1/destinations/billing/pause');
  await hub.until({ pending: 0 }, 'billing');
  await hub.process(order(1001, { Amount: 7 }));
  const { groups } = await hub.get('/v1/message-groups?destination=erp&state=dead');
  expect(groups.slice(0, 2)).toMatchObject([
    { code: 'busy', reason: expect.stringContaining('503') },
    { code: 'http-error', count: 3, reason: expect.stringContaining('500') },
  ]);
  const { stdout } = await runCli(['messages', 'causes'], { hub });
  expect(stdout).toMatch(/^held +erp +duplicate-key +1 /m);
  expect(stdout).toMatch(/^held +erp +- +1 /m);
  expect(stdout).toMatch(/^pending +billing +- +1 /m);
  expect((await runCli(['status'], { hub })).stdout).toMatch(
    /SOURCE.*\ncrm +salesforce +reading.*SUBSCRIBER.*\nerp +\/data\/OpportunityChangeEvent.*MIRROR.*\nOpportunity.*AUDIT.*\nCUSTOMERS/s,
  );
});

const NAMES = ['ÅNGSTRÖM ab', '100% cotton', 'a "quoted" \\ name', '100 x cotton', '東京 branch'];
const named = NAMES.map((Name, index) => order(index, { Name }));

test.each([
  ['dead letters', async () => (await startDeadHub(named)).hub],
  ['messages that were never tried', () => startPausedHub(named)],
])('a search of %s finds text in values and IDs as it is typed, in any case', async (_kind, start) => {
  const hub = await start();
  const found = async (text: string) =>
    (await hub.messages(`search=${encodeURIComponent(text)}`)).map(({ record }) => record);
  expect(await found('ångström AB')).toEqual(['opp-0']);
  expect(await found('100% c')).toEqual(['opp-1']);
  expect(await found('"quoted" \\')).toEqual(['opp-2']);
  expect(await found('OPP-3')).toEqual(['opp-3']);
  expect(await found('東京')).toEqual(['opp-4']);
  for (const notAValue of ['StageName', 'replayId', '_', String(Date.now()).slice(0, 5)])
    expect(await found(notAValue)).toEqual([]);
  expect(await hub.messages('search=cotton&state=delivered')).toEqual([]);
});

test('an action on a search changes its matches and nothing else', async () => {
  const { hub } = await startDeadHub(named);
  const cli = (line: string) => runCli(line.split(' '), { hub });
  expect((await cli('messages discard --search cotton')).stderr).toContain('Discard 2 waiting messages?');
  expect((await cli('messages discard --search nowhere --yes')).stdout).toBe('Discarded 0 waiting messages.\n');
  expect((await cli('messages discard --search cotton --record opp-1 --yes')).stdout).toBe(
    'Discarded 1 waiting message.\n',
  );
  const [{ reason }] = await hub.messages('state=dead');
  expect(await hub.messages(`state=dead&search=${encodeURIComponent(reason)}`)).toHaveLength(4);
});

test('a large export has each message once, and a search that matches too many is refused', async () => {
  const hub = await startPausedHub(ordersFrom(1, 10_001));
  const records = rowsOf(await hub.get('/v1/messages.csv?state=pending')).map(({ record }) => record);
  expect(records).toEqual(ordersFrom(1, 10_001).map(({ id }) => id));
  expect((await hub.messages('search=SO-500')).map(({ record }) => record)).toHaveLength(11);
  const refusal = await hub.request('POST', '/v1/messages/discard', { search: 'renewal' });
  expect(refusal.json).toMatchObject({ status: 400, detail: expect.stringContaining('Over 10,000') });
  expect(await hub.destination()).toMatchObject({ pending: 10_001 });
});

test('large messages are listed, searched, exported, refreshed and discarded a few at a time, each once', async () => {
  const large = ordersFrom(1, 12).map(({ id, fields }) => ({ id, fields: { ...fields, Name: 'x'.repeat(600_000) } }));
  const ids = large.map(({ id }) => id);
  const { hub } = await startDeadHub(large);
  await hub.post('/v1/destinations/erp/pause');
  expect((await hub.messages('search=xxx')).map(({ record }) => record)).toEqual(ids);
  expect(rowsOf(await hub.get('/v1/messages.csv')).map(({ record }) => record)).toEqual(ids);
  await hub.process(large.map(({ id }) => ({ id, change: 'update', fields: { Amount: 1 } })));
  expect(await hub.post('/v1/messages/requeue', { fresh: true })).toEqual({ count: 12 });
  expect((await hub.messages('state=pending')).map(({ record }) => record).sort()).toEqual(ids.toSorted());
  expect(await hub.post('/v1/messages/discard', { state: 'pending' })).toEqual({ count: 12 });
  expect(await hub.destination()).toMatchObject({ pending: 0, held: 0, dead: 0 });
});

test('an export keeps text as text and numbers whole', async () => {
  const { hub } = await startDeadHub([
    { id: '=SUM(A1)', fields: { Name: 'two\nlines, "é"', Amount: '12345678901234567890.5' } },
  ]);
  const file = join(scratchFolder(), 'dead.csv');
  expect(await runCli(['messages', 'export', '--state', 'dead', '--output', file], { hub })).toMatchObject({ code: 0 });
  const [row] = rowsOf(readFileSync(file, 'utf8'));
  expect(row).toMatchObject({ record: "'=SUM(A1)", state: 'dead', code: 'nack' });
  expect(row.fields).toContain('"Amount":12345678901234567890.5');
  expect(JSON.parse(row.fields).Name).toBe('two\nlines, "é"');
  expect(await runCli(['messages', 'export', '-d', 'nowhere'], { hub })).toMatchObject({ code: 1, stdout: '' });
});

test('progress never goes back, survives a count that fails, and stops with the action', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const left = [70, undefined, 80, 10];
  const reports: number[] = [];
  const action = new Promise((resolve) => setTimeout(resolve, 4500, 'done'));
  const result = withProgress(
    action,
    100,
    async () => left.shift() ?? Promise.reject(new Error('busy')),
    (done) => reports.push(done),
  );
  await vi.advanceTimersByTimeAsync(10_000);
  expect([await result, reports]).toEqual(['done', [30, 30, 30, 90]]);
});
