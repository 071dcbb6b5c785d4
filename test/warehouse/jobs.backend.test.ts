import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, rmSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../src/model/duration.ts';
import { isClusterRun } from '../support/backend.ts';
import { eventually } from '../support/eventually.ts';
import { ManualClock } from '../support/manual-clock.ts';
import { auditing, mirroring, startWarehouseHub } from './hubs.ts';
import { duckDbPlace, type Place } from './place.ts';

const deal = (id: string) => ({ id, fields: { Name: id } });
const ids = async (place: Place) => (await place.sql('SELECT ID FROM DEAL ORDER BY 1')).flat();

/** Opens the file from another process, as someone with DuckDB's own shell would, and keeps it open. */
async function openElsewhere({ settings }: Place) {
  const script = `import { DuckDBInstance } from '@duckdb/node-api';
    globalThis.open = await DuckDBInstance.create(process.argv[1]); console.log('open'); process.stdin.resume();`;
  const child = spawn(process.execPath, ['--input-type=module', '-e', script, settings.path]);
  const ended = once(child, 'close');
  const close = async () => void (await Promise.all([child.kill(), ended]));
  onTestFinished(close);
  expect(String(await Promise.race([once(child.stdout, 'data'), once(child.stderr, 'data')]))).toBe('open\n');
  return close;
}

describe('the mirror', () => {
  test('merges every 15 minutes, and does not touch the warehouse when nothing has changed', async () => {
    const [place, clock] = [await duckDbPlace(), new ManualClock()];
    const hub = await startWarehouseHub(mirroring(place), { clock });
    await hub.deals(deal('a'));
    clock.advance(14 * MINUTE);
    await hub.restart();
    expect(await ids(place)).toEqual([]);
    clock.advance(MINUTE);
    await eventually(async () => expect(await ids(place)).toEqual(['a']));

    await hub.sync();
    rmSync(place.settings.path);
    clock.advance(15 * MINUTE);
    await eventually(async () => expect((await hub.warehouse()).mirroredAt).toBe(new Date(clock.now()).toISOString()));
    expect(existsSync(place.settings.path)).toBe(false);
  });

  test('waits for a file that someone else has open, says so, and catches up although the events have expired', async () => {
    const [place, clock] = [await duckDbPlace(), new ManualClock(Date.now())];
    const warehouse = { audit: { schedule: 'off' } };
    const hub = await startWarehouseHub(mirroring(place, { warehouse }), { clock });
    const close = await openElsewhere(place);
    await hub.deals([deal('a'), deal('b')]);
    clock.advance(10 * DAY);
    await hub.deals(deal('c'));
    await hub.restart();
    await eventually(async () => {
      expect((await hub.get('/v1/events/Deal?after=0')).events.map(({ id }) => id)).toEqual(['c']);
      expect((await hub.warehouse()).problems).toEqual([expect.stringContaining('Another process has')]);
    });
    await close();
    clock.advance(MINUTE);
    await eventually(async () => expect((await hub.warehouse()).problems).toEqual([]));
    expect(await ids(place)).toEqual(['a', 'b', 'c']);
  });

  test('in DuckDB warns that a shared database does not share the file', async () => {
    const hub = await startWarehouseHub(mirroring(await duckDbPlace()));
    expect(hub.logs.some(({ msg }) => msg.includes('one process at a time'))).toBe(isClusterRun);
  });
});

describe('the audit', () => {
  const TABLES = { T: { keys: { k: 'K' } } };
  const plant = (place: Place) => place.sql("CREATE TABLE T AS SELECT 'x' AS K FROM range(2)");

  test('runs daily, and makes up for a time at which the hub was down', async () => {
    const [place, clock] = [await duckDbPlace(), new ManualClock()];
    await plant(place);
    const hub = await startWarehouseHub(auditing(place, TABLES), { clock });
    expect(await hub.warehouse()).toMatchObject({
      nextAuditAt: '2027-01-01T04:00:00.000Z',
      audits: [{ auditedAt: null }],
    });
    clock.advance(4 * HOUR);
    await eventually(async () => expect((await hub.warehouse()).nextAuditAt).toBe('2027-01-02T04:00:00.000Z'));
    expect(await hub.open()).toEqual(['audit k x 2']);

    await hub.stop();
    await place.sql('DELETE FROM T');
    clock.advance(DAY + HOUR);
    await hub.restart();
    await eventually(async () => expect(await hub.open()).toEqual([]));
  });

  test('that is run several times at once makes one finding', async () => {
    const place = await duckDbPlace();
    await plant(place);
    const hub = await startWarehouseHub(auditing(place, TABLES));
    const audits = await Promise.all([1, 2, 3, 4].map(() => hub.audit()));
    expect(audits).toMatchObject(Array(4).fill({ duplicatedValues: 1, openFindings: 1, problems: [] }));
    expect(await hub.findings()).toMatchObject([{ resolvedAt: null }]);
  });

  test('takes a value with a NUL in it', async () => {
    const place = await duckDbPlace();
    await place.sql("CREATE TABLE T AS SELECT 'a' || chr(0) AS K FROM range(2)");
    const hub = await startWarehouseHub(auditing(place, TABLES));
    await hub.audit();
    expect(await hub.open()).toEqual(['audit k a␀ 2']);
  });
});

test('a finding of the stream shows its records, or the record and the events set aside, side by side', async () => {
  const hub = await startWarehouseHub(
    mirroring(await duckDbPlace(), { deal: { fields: { Name: 'text' }, keys: { name: { fields: 'Name' } } } }),
  );
  await hub.deals([
    deal('a'),
    { id: 'b', fields: { Name: 'a' } },
    { id: 'a', change: 'create', fields: { Name: 'other' } },
  ]);
  const rowsOf = async (key: string) =>
    (await hub.get(`/v1/unicity/findings/${(await hub.findings(`key=${key}`))[0].id}`)).rows;
  expect(await rowsOf('name')).toEqual([
    { kind: 'record', replayId: 1, values: { Id: 'a', Name: 'a' } },
    { kind: 'record', replayId: 2, values: { Id: 'b', Name: 'a' } },
  ]);
  expect(await rowsOf('Id')).toEqual([
    { kind: 'record', replayId: 1, values: { Id: 'a', Name: 'a' } },
    { kind: 'set-aside', replayId: 3, values: { Id: 'a', Name: 'other' } },
  ]);
});
