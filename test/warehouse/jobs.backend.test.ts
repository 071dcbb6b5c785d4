import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, rmSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../src/model/duration.ts';
import { isClusterRun } from '../support/backend.ts';
import { serveProcess } from '../support/cli.ts';
import { newSite } from '../support/configs.ts';
import { eventually } from '../support/eventually.ts';
import { ManualClock } from '../support/manual-clock.ts';
import { startSmtpServer } from '../support/smtp-server.ts';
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

  test('has each record once, at its latest, after crashes in the middle of its work', async () => {
    const [place, site] = [await duckDbPlace(), await newSite()];
    const file = site.write(mirroring(place, { warehouse: { mirror: { objects: ['Deal'], every: '1ms' } } }));
    for (const Units of [1, 2, 3]) {
      const hub = await serveProcess(file);
      await hub.publish(
        Array.from({ length: 3000 }, (_, id) => ({ id, fields: { Units } })),
        'Deal',
      );
      await eventually(async () => expect((await hub.channel('Deal')).lag).toBe(0));
      if (Units === 3) expect((await hub.post('/v1/warehouse/mirror')).problem).toBeNull();
      await hub.kill('SIGKILL');
    }
    expect(await place.sql('SELECT count(*), count(DISTINCT ID), min(UNITS) FROM DEAL')).toEqual([
      ['3000', '3000', '3'],
    ]);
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

  test('mails planted duplicates once, and closes their findings when they are repaired', async () => {
    const [place, clock, { url, mails }] = [await duckDbPlace(), new ManualClock(), await startSmtpServer()];
    const hub = await startWarehouseHub(
      mirroring(place, {
        deal: { keys: { name: { fields: 'Name' } } },
        destinations: { supervisors: { type: 'email', url, from: 'hub@example.com', to: 'ann@example.com' } },
        alerts: { to: ['supervisors'] },
      }),
      { clock },
    );
    await hub.deals([deal('a'), deal('b')]);
    await hub.sync();
    await place.sql("INSERT INTO DEAL (ID, NAME) VALUES ('x', 'a'), ('y', 'a'), ('z', 'b')");
    const mailed = (count: number) =>
      eventually(() => {
        clock.advance(MINUTE);
        expect(mails.length).toBeGreaterThanOrEqual(count);
      });
    expect(await hub.audit()).toMatchObject({ duplicatedValues: 2, rowsInvolved: 5 });
    await mailed(1);
    await hub.audit();
    await hub.post('/v1/unicity/repair', { object: 'Deal', key: 'name' });
    expect([await hub.open(), await ids(place)]).toEqual([[], ['a', 'b']]);

    // Any second mail about the first two would come before the one about this.
    await place.sql("INSERT INTO DEAL (ID) VALUES ('a')");
    await hub.audit();
    clock.advance(HOUR);
    await mailed(2);
    expect(mails.map(({ text }) => text)).toEqual([
      expect.stringContaining('2 duplicated key values in Deal, for name'),
      expect.stringContaining('1 duplicated key value in Deal, for Id'),
    ]);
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
