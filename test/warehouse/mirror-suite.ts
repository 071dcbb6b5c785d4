import { describe, expect, test } from 'vitest';
import { mirrorLayout } from '../../src/mirror/record-rows.ts';
import { stageFor } from '../../src/warehouse/stage.ts';
import { withSession } from '../../src/warehouse/warehouse.ts';
import { DEAL, mirroring, startWarehouseHub } from './hubs.ts';
import type { NewPlace, Place } from './place.ts';
import { readAll } from './read-suite.ts';

const deal = (id: string, Name = id, more = {}) => ({ id, fields: { Name, ...more } });
const names = async (place: Place) =>
  (await place.sql('SELECT ID, NAME FROM DEAL ORDER BY 1, 2')).map((row) => row.join(':'));

export function mirrorSuite(newPlace: NewPlace) {
  describe('the mirror', () => {
    test('loads the records that exist, then merges changes and marks deletes', async () => {
      const place = await newPlace();
      const hub = await startWarehouseHub(mirroring(place, { warehouse: { mirror: {} } }));
      await hub.deals([deal('a'), deal('b'), { ...deal('c'), change: 'snapshot' }]);
      await hub.restart(mirroring(place));
      await hub.sync();
      expect(await names(place)).toEqual(['a:a', 'b:b', 'c:c']);

      const [, second, third] = await hub.deals([deal('a', 'a1'), deal('a', 'a2'), { id: 'b', change: 'delete' }]);
      await hub.deals({ ...deal('c', 'set aside'), change: 'create' });
      expect((await hub.warehouse()).mirror).toMatchObject([{ object: 'Deal', loading: false, lag: 4 }]);
      await hub.sync();
      expect(await place.sql('SELECT ID, NAME, _VERSION, _DELETED FROM DEAL ORDER BY 1')).toEqual([
        ['a', 'a2', String(second.replayId), 'false'],
        ['b', 'b', String(third.replayId), 'true'],
        ['c', 'c', '3', 'false'],
      ]);
      expect((await readAll(place, 'Deal')).map(({ id }) => id)).toEqual(['a', 'c']);
    });

    test('keeps every value exactly, even one that its column cannot hold', async () => {
      const place = await newPlace();
      const hub = await startWarehouseHub(mirroring(place));
      const nothing = { Name: null, Amount: null, Units: null, Won: null, Day: null, At: null, Order: null };
      const records = [
        { Name: `'); DROP TABLE DEAL; -- "x" \\ ? $1 :a \r\n\t😀`, Order: 'null', Won: false },
        { Name: 'NULL', Units: '9223372036854775807', Amount: '99999999999999999999.000000000000000001' },
        { Units: '-9223372036854775808', Amount: `0.${'123456789'.repeat(5)}`, Day: '0001-01-01' },
        { Amount: `1${'0'.repeat(250)}`, At: '9999-12-31T23:59:59.999999999Z', Day: '9999-12-31' },
        { Amount: '99999999999999999999.9999999999999999999', At: '0001-01-01T00:00:00.000Z' },
        { Amount: 1e-7, At: '2027-03-28T01:30:00.123456Z', Won: true },
        { Name: 'é"'.repeat(200_000), Amount: -0.30000000000000004 },
      ];
      await hub.deals([
        ...records.map((fields, id) => ({ id, fields })),
        { id: 'p', change: 'update', fields: { Units: 1, Won: null } },
      ]);
      await hub.sync();
      expect(await readAll(place, 'Deal')).toEqual([
        ...records.map((fields, id) => ({ id: String(id), fields: { ...nothing, ...fields } })),
        { id: 'p', fields: { Units: 1, Won: null }, incomplete: true },
      ]);
      expect(await place.sql("SELECT CAST(AMOUNT AS VARCHAR) FROM DEAL WHERE ID = '2'")).toEqual([
        ['0.123456789123456789'],
      ]);
    });

    test('loads many records in bulk', async () => {
      const place = await newPlace();
      const hub = await startWarehouseHub(mirroring(place));
      const deals = Array.from({ length: 5000 }, (_, Units) => deal(`d${Units}`, 'x'.repeat(200), { Units }));
      await hub.deals([...deals, ...deals.slice(0, 100).map(({ id }) => deal(id, 'again', { Units: 0 }))]);
      for (const reload of [false, true]) {
        await hub.sync({ reload });
        expect(await place.sql('SELECT COUNT(*), COUNT(DISTINCT ID), CAST(SUM(UNITS) AS BIGINT) FROM DEAL')).toEqual([
          ['5000', '5000', String(4999 * 2500 - 99 * 50)],
        ]);
      }
    });

    test('loads and follows records that are too large to read together', async () => {
      const place = await newPlace();
      const hub = await startWarehouseHub(mirroring(place));
      await hub.sync();
      await hub.deals(Array.from({ length: 12 }, (_, Units) => deal(`d${Units}`, 'x'.repeat(200_000), { Units })));
      for (const reload of [false, true]) {
        await hub.sync({ reload });
        expect(await place.sql('SELECT COUNT(*), CAST(SUM(UNITS) AS BIGINT) FROM DEAL')).toEqual([['12', '66']]);
      }
    });

    test('is not doubled or taken backwards by merges that are repeated or late', async () => {
      const place = await newPlace();
      const settings = mirroring(place, { deal: { fields: { Name: 'text' } } });
      await (await startWarehouseHub(settings)).stop();
      const { warehouse, config } = place.access({}, { objects: settings.objects });
      const layout = mirrorLayout(config.channels.get('Deal'));
      const merge = (...rows: string[]) =>
        withSession(warehouse, async (session) => {
          const stage = stageFor(session, layout);
          await stage.add(rows.map((row) => [row[0], row.slice(1), row, 'false', null, null]));
          await stage.mergeInto(layout);
        });
      await merge('a9', 'a10', 'a10', 'b1');
      await merge('a10', 'b1');
      await merge('a2', 'b2');
      expect(await names(place)).toEqual(['a:a10', 'b:b2']);
    });

    test('adds new fields, and keeps the old column of one whose type has changed', async () => {
      const place = await newPlace();
      const hub = await startWarehouseHub(mirroring(place, { deal: { fields: { Name: 'text', Units: 'text' } } }));
      await hub.deals([deal('a', 'a', { Units: '7' }), deal('b', 'b', { Units: 'many' })]);
      await hub.sync();
      await hub.restart(mirroring(place));
      await hub.deals(deal('c', 'c', { Units: 8, Won: true }));
      await hub.sync();
      expect(await place.sql('SELECT ID, UNITS, _FORMER_UNITS, WON, _EXACT FROM DEAL ORDER BY 1')).toEqual([
        ['a', '7', '7', null, null],
        ['b', null, 'many', null, '{"UNITS":"many"}'],
        ['c', '8', null, 'true', null],
      ]);
    });

    test.each(['DROP TABLE DEAL', 'DELETE FROM DEAL', 'ALTER TABLE DEAL DROP COLUMN NAME'])(
      'loads again after %s',
      async (damage) => {
        const place = await newPlace();
        const hub = await startWarehouseHub(mirroring(place));
        await hub.deals([deal('a'), deal('b')]);
        await hub.sync();
        await place.sql(damage);
        await hub.sync();
        expect(await names(place)).toEqual(['a:a', 'b:b']);
      },
    );

    test('of a fresh install overtakes the versions of the one before', async () => {
      const place = await newPlace();
      const old = await startWarehouseHub(mirroring(place));
      await old.deals([deal('b'), deal('a', '1'), deal('a', '2'), deal('a', 'old')]);
      await old.sync();
      await old.stop();
      const hub = await startWarehouseHub(mirroring(place));
      await hub.deals(deal('a', 'new'));
      await hub.sync();
      expect(await names(place)).toEqual(['a:new', 'b:b']);
    });

    test("leaves alone someone else's table of the same name, and goes on with the others", async () => {
      const place = await newPlace();
      const hub = await startWarehouseHub(mirroring(place, { warehouse: { mirror: {} } }));
      await place.sql('CREATE TABLE DEAL (ID VARCHAR, NAME VARCHAR)', "INSERT INTO DEAL VALUES ('a', 'theirs')");
      const warehouse = { mirror: { objects: ['Deal', 'Select'] } };
      await hub.restart(mirroring(place, { warehouse, objects: { Deal: DEAL, Select: DEAL } }));
      await hub.deals(deal('a'));
      await hub.process(deal('s'), 'Select');
      expect((await hub.post('/v1/warehouse/mirror')).problem).toContain('DEAL that the hub did not make');
      expect((await hub.get('/v1/status')).problems).toEqual([
        expect.stringContaining('DEAL that the hub did not make'),
      ]);
      expect(await names(place)).toEqual(['a:theirs']);
      expect(await place.sql('SELECT ID FROM "SELECT"')).toEqual([['s']]);
    });
  });
}
