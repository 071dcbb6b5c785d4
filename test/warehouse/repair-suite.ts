import { describe, expect, test } from 'vitest';
import { repair } from '../../src/audit/repair.ts';
import { targetNamed } from '../../src/audit/targets.ts';
import { systemClock } from '../../src/runtime/clock.ts';
import { withSession } from '../../src/warehouse/warehouse.ts';
import { auditing, insert, mirroring, startWarehouseHub } from './hubs.ts';
import type { NewPlace, Place } from './place.ts';

const all = async (place: Place, table: string, columns = '*') =>
  (await place.sql(`SELECT ${columns} FROM ${table}`)).map((row) => row.join(':')).sort();

const ROWS = `INSERT INTO T VALUES ('a', 1, NULL), ('A ', 2, NULL), ('a', NULL, NULL), ('a', 9, TRUE),
  ('twin', 1, NULL), ('twin', 1, NULL), ('twin', 1, NULL), ('pair', 1, NULL), ('pair', 1, NULL), ('pair', 2, FALSE),
  (NULL, 1, NULL), (NULL, 1, NULL), (' ', 1, NULL), (' ', 1, NULL), ('alone', 1, NULL)`;
const TABLES = { T: { deleted: 'GONE', keys: { k: { fields: 'K', ignoreCase: true, trim: true } } } };

export function repairSuite(newPlace: NewPlace) {
  async function planted() {
    const place = await newPlace();
    await place.sql('CREATE TABLE T (K VARCHAR, N INTEGER, GONE BOOLEAN)', ROWS);
    return place;
  }

  describe('a repair', () => {
    test('shows its rows, then keeps one a key, backs up the others, and closes the findings', async () => {
      const place = await planted();
      const before = await all(place, 'T');
      const hub = await startWarehouseHub(auditing(place, TABLES));
      expect(await hub.audit()).toMatchObject({ duplicatedValues: 3, rowsInvolved: 9, nullKeyRows: 4 });
      const request = { object: 'T', orderBy: ['n DESC'] };
      const removed = ['a:1:', 'a::', 'pair:1:', 'pair:1:', 'twin:1:', 'twin:1:'];

      const preview = await hub.post('/v1/unicity/repair/preview', request);
      expect(preview).toMatchObject({
        duplicatedValues: 3,
        surplusRows: 6,
        backup: null,
        order: expect.stringMatching(/^highest N/),
      });
      const doomed = preview.rows.filter(({ action }) => action === 'remove');
      expect(doomed.map(({ values }) => Object.values(values).join(':')).sort()).toEqual(removed);
      expect(await all(place, 'T')).toEqual(before);

      const { backup, rows } = await hub.post('/v1/unicity/repair', request);
      expect(rows).toEqual(preview.rows);
      expect(await all(place, backup)).toEqual(removed);
      expect([...(await all(place, 'T')), ...removed].sort()).toEqual(before);
      expect(await hub.open()).toEqual([]);
      expect(await hub.post('/v1/unicity/repair', request)).toMatchObject({ surplusRows: 0, backup: null });
    });

    test('prints SQL that does the same when it is run by hand', async () => {
      const place = await planted();
      const hub = await startWarehouseHub(auditing(place, TABLES));
      await place.sql(...(await hub.post('/v1/unicity/repair/preview', { object: 'T' })).sql);
      expect(await hub.audit()).toMatchObject({ duplicatedValues: 0, nullKeyRows: 4 });
      expect(await all(place, 'T')).toHaveLength(9);
    });

    test.each([
      ['a row to remove is edited', "UPDATE T SET N = 5 WHERE K = 'a' AND N = 1"],
      ['the row to keep is deleted', "DELETE FROM T WHERE K = 'A '"],
      ['another twin arrives', "INSERT INTO T VALUES ('twin', 1, NULL)"],
    ])('removes nothing if %s meanwhile', async (_, change) => {
      const place = await planted();
      const { config, warehouse } = place.access({ audit: { tables: TABLES } });
      let expected: string[] = [];
      const repairing = withSession(warehouse, (session) => {
        const writing = async (work) => {
          await place.sql(change);
          expected = await all(place, 'T');
          return session.writing(work);
        };
        const request = { orderBy: ['N desc'], limit: 1, apply: true };
        return repair({ clock: systemClock }, { ...session, writing }, targetNamed(config, 'T'), request);
      });
      await expect(repairing).rejects.toThrow('nothing was removed');
      expect(await all(place, 'T')).toEqual(expected);
    });

    test("of a mirrored table keeps the hub's own records", async () => {
      const place = await newPlace();
      const hub = await startWarehouseHub(mirroring(place, { deal: { keys: { name: { fields: 'Name' } } } }));
      await hub.deals(
        Object.entries({ m: 'M', n: 'N', x: 'X', y: 'X' }).map(([id, Name]) => ({ id, fields: { Name } })),
      );
      await hub.sync();
      await place.sql(
        "INSERT INTO DEAL (ID, NAME, _VERSION) VALUES ('a', 'M', 3), ('b', 'X', NULL), ('n', 'A lookalike', 2)",
      );
      const refusal = await hub.request('POST', '/v1/unicity/repair', { object: 'deal' });
      expect(refusal.json.detail).toBe('Name the key of Deal: Id or name.');
      expect(await hub.post('/v1/unicity/repair', { object: 'deal', key: 'name' })).toMatchObject({
        surplusRows: 2,
        ownRows: 1,
      });
      expect(await hub.post('/v1/unicity/repair', { object: 'deal', key: 'id' })).toMatchObject({ surplusRows: 1 });
      expect(await all(place, 'DEAL', 'ID, NAME')).toEqual(['m:M', 'n:N', 'x:X', 'y:X']);
      expect(await hub.open()).toEqual(['stream name X 2']);
    });

    test('takes names and values with quotes, mixed case, reserved words and SQL as data', async () => {
      const place = await newPlace();
      const table = `"Order ""x""; DROP TABLE T; --'?"`;
      const value = `'); DELETE FROM T; -- \\' "q" ?`;
      await place.sql(
        'CREATE TABLE T (A VARCHAR)',
        "INSERT INTO T VALUES ('safe')",
        `CREATE TABLE ${table} ("select" VARCHAR, "e-Mail's ""desc"" desc" VARCHAR, C0 VARCHAR, N VARCHAR)`,
        insert(table, [
          [value, '1', null, null],
          [value, '2', null, null],
        ]),
      );
      const hub = await startWarehouseHub(auditing(place, { [table]: { keys: { k: 'select' } } }));
      await hub.audit();
      const [finding] = await hub.findings();
      expect(finding).toMatchObject({ object: table, value, rows: 2 });
      expect((await hub.get(`/v1/unicity/findings/${finding.id}`)).rows).toHaveLength(2);
      const refusal = await hub.request('POST', '/v1/unicity/repair', { object: table, orderBy: ['1; DROP TABLE T'] });
      expect(refusal.status).toBe(400);
      await hub.post('/v1/unicity/repair', { object: table, orderBy: [`e-Mail's "desc" desc desc`] });
      expect(await all(place, table)).toEqual([`${value}:2::`]);
      expect(await all(place, 'T')).toEqual(['safe']);
    });
  });
}
