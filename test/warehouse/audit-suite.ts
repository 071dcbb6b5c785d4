import { describe, expect, test } from 'vitest';
import { keyValue } from '../../src/unicity/key-value.ts';
import { auditing, insert, mirroring, startWarehouseHub } from './hubs.ts';
import type { NewPlace } from './place.ts';

const AWKWARD = [
  ...['a', 'A', ' a ', 'a\t', '\na', '\u00a0a', 'a\u3000', '\u2003a', ' ', '', 'a b', 'a  b'],
  ...['İ', 'i', 'I', 'ı', 'i\u0307', 'ΟΔΟΣ', 'οδος', 'οδοσ', 'ß', 'ẞ', 'SS', 'ǅ', 'ǆ', '\u212a', 'k', 'ſ'],
  ...['é', 'É', 'e\u0301', '𐐀', '𐐨', 'Ａ', 'ａ', 'Ⅻ', 'ⅻ', 'Ꭰ', 'ꭰ', '😀'],
];

export function auditSuite(newPlace: NewPlace) {
  describe('the audit', () => {
    test('counts duplicated values, rows involved and null keys apart, and closes what is gone', async () => {
      const place = await newPlace();
      await place.sql(
        'CREATE TABLE T (N INTEGER, A VARCHAR, GONE BOOLEAN)',
        `INSERT INTO T VALUES (1, 'x', NULL), (2, 'x', FALSE), (3, 'x', NULL), (3, 'x', NULL), (3, 'y', NULL),
           (NULL, 'x', NULL), (NULL, '', NULL), (4, NULL, NULL), (1, 'x', TRUE)`,
      );
      const keys = { n: { fields: 'n', primary: true }, both: ['N', 'A'] };
      const hub = await startWarehouseHub(auditing(place, { T: { keys, deleted: 'GONE' } }));
      expect(await hub.audit()).toEqual({
        duplicatedValues: 2,
        rowsInvolved: 5,
        nullKeyRows: 5,
        openFindings: 2,
        problems: [],
        keys: [
          { object: 'T', key: 'n', keyType: 'primary', duplicatedValues: 1, rowsInvolved: 3, nullKeyRows: 2 },
          { object: 'T', key: 'both', keyType: 'unique', duplicatedValues: 1, rowsInvolved: 2, nullKeyRows: 3 },
        ],
      });
      const [first, second] = await hub.findings();
      expect(await hub.open()).toEqual(['audit both ["3","x"] 2', 'audit n 3 3']);
      const table = () =>
        place.sql(`SELECT OBJECT_NAME, KEY_NAME, KEY_TYPE, KEY_VALUE, ROW_COUNT,
          CASE WHEN RESOLVED_AT IS NULL THEN 'open' ELSE 'resolved' END FROM POSTRIDER_FINDINGS ORDER BY 2`);
      expect(await table()).toEqual([
        ['T', 'both', 'unique', '["3","x"]', '2', 'open'],
        ['T', 'n', 'primary', '3', '3', 'open'],
      ]);
      expect((await hub.get(`/v1/unicity/findings/${first.id}`)).rows.map(({ values }) => values.N)).toEqual(
        Array(first.rows).fill('3'),
      );

      await place.sql("DELETE FROM T WHERE N = 3 AND A = 'x'", "INSERT INTO T VALUES (3, 'z', NULL)");
      await hub.audit();
      expect((await hub.findings()).map(({ id, foundAt }) => [id, foundAt])).toEqual(
        [first, second].map(({ id, foundAt }) => [id, foundAt]),
      );
      const after = [
        ['T', 'both', 'unique', '["3","x"]', '2', 'resolved'],
        ['T', 'n', 'primary', '3', '2', 'open'],
      ];
      expect(await table()).toEqual(after);
      await place.sql('DROP TABLE POSTRIDER_FINDINGS');
      await hub.sync();
      expect(await table()).toEqual(after);
    });

    test("finds what is planted in a mirrored table, and does not repeat the stream's findings", async () => {
      const place = await newPlace();
      const hub = await startWarehouseHub(mirroring(place, { deal: { keys: { name: { fields: 'Name' } } } }));
      const named = (id: string, Name: string) => ({ id, fields: { Name } });
      await hub.deals([
        named('a', 'X'),
        named('b', 'X'),
        named('c', 'Y'),
        named('d', 'Y'),
        { id: 'd', change: 'delete' },
      ]);
      expect(await hub.audit()).toMatchObject({ duplicatedValues: 1, openFindings: 1 });
      await place.sql("INSERT INTO DEAL (ID, NAME) VALUES ('a', 'other'), ('z', 'Y')");
      await hub.audit();
      expect(await hub.open()).toEqual(['audit Id a 2', 'audit name Y 2', 'stream name X 2']);
      expect(
        await place.sql('SELECT SOURCE, KEY_VALUE FROM POSTRIDER_FINDINGS WHERE RESOLVED_AT IS NULL ORDER BY 1, 2'),
      ).toEqual([
        ['audit', 'Y'],
        ['audit', 'a'],
        ['stream', 'X'],
      ]);
    });

    test('tells numbers and times apart as the stream does, to the last digit', async () => {
      const place = await newPlace();
      const keys = Object.fromEntries(['Amount', 'Units', 'At', 'Day', 'Won'].map((name) => [name, { fields: name }]));
      const hub = await startWarehouseHub(
        mirroring(place, { deal: { keys: { ...keys, two: { fields: ['Amount', 'At'] } } } }),
      );
      const close = (digit: number) => ({
        Amount: `0.${'1'.repeat(30)}${digit}`,
        Units: `922337203685477580${digit}`,
        At: `2027-01-01T00:00:00.00000000${digit}Z`,
      });
      const plain = { Amount: 1.5, Units: 10, At: '2027-01-01T00:00:00Z', Day: '2027-01-01', Won: false };
      await hub.deals([close(1), close(2), close(2), plain, plain].map((fields) => ({ fields })));
      const inStream = await hub.open();
      expect(inStream).toHaveLength(10);
      expect(await hub.audit()).toMatchObject({ duplicatedValues: 10, problems: [] });
      expect(await hub.open()).toEqual(inStream);
    });

    test('ignores case and spaces exactly as the stream does', async () => {
      const place = await newPlace();
      await place.sql(
        'CREATE TABLE T (V VARCHAR)',
        insert(
          'T',
          [...AWKWARD, ...AWKWARD].map((value) => [value]),
        ),
      );
      const keys = {
        exact: { fields: ['V'] },
        ignoreCase: { fields: ['V'], ignoreCase: true },
        trim: { fields: ['V'], trim: true },
        both: { fields: ['V'], ignoreCase: true, trim: true },
      };
      const hub = await startWarehouseHub(auditing(place, { T: { keys } }));
      await hub.audit();
      const expected = Object.entries(keys).flatMap(([name, key]) => {
        const values = AWKWARD.flatMap((V) => keyValue(key, { fields: { V } }) ?? []);
        return [...new Set(values)].map(
          (value) => `audit ${name} ${value} ${2 * values.filter((v) => v === value).length}`,
        );
      });
      expect(await hub.open()).toEqual(expected.sort());
    });

    test('takes the keys that a table declares', async () => {
      const place = await newPlace();
      await place.sql(
        'CREATE TABLE T (A INTEGER, B VARCHAR, PRIMARY KEY (A, B))',
        "INSERT INTO T VALUES (1, 'x'), (1, 'y')",
      );
      const hub = await startWarehouseHub(auditing(place, { t: {} }));
      expect(await hub.audit()).toMatchObject({
        problems: [],
        keys: [{ key: 'A+B', keyType: 'primary', duplicatedValues: 0 }],
      });
    });

    test('names what it could not audit, leaves those findings open, and closes those of removed keys', async () => {
      const place = await newPlace();
      await place.sql(
        'CREATE TABLE T (A VARCHAR, B VARCHAR)',
        "INSERT INTO T VALUES ('a', 'b'), ('a', 'b')",
        'CREATE TABLE BARE (A VARCHAR)',
      );
      const hub = await startWarehouseHub(auditing(place, { NOWHERE: {}, BARE: {}, T: { keys: { a: 'A', b: 'B' } } }));
      expect((await hub.audit()).problems).toEqual([
        expect.stringContaining('no table NOWHERE'),
        expect.stringContaining('BARE declares no key'),
      ]);
      await place.sql('ALTER TABLE T RENAME COLUMN A TO A2');
      expect((await hub.audit({ object: 't' })).problems).toEqual([
        expect.stringContaining('no column A. Did you mean A2?'),
      ]);
      expect(await hub.open()).toEqual(['audit a a 2', 'audit b b 2']);
      expect((await hub.warehouse()).problems).toHaveLength(3);
      await hub.restart(auditing(place, { T: { keys: { b: 'B' } } }));
      await hub.audit();
      expect(await hub.open()).toEqual(['audit b b 2']);
      await hub.restart(auditing(place, {}));
      expect(await hub.audit()).toMatchObject({ openFindings: 0 });
    });

    test('brings back every finding, however many there are', async () => {
      const place = await newPlace();
      const digits = (name: string) => `(SELECT DISTINCT N FROM D) AS ${name}`;
      await place.sql(
        'CREATE TABLE D (N INTEGER)',
        `INSERT INTO D VALUES ${Array.from({ length: 70 }, (_, n) => `(${n})`)}`,
        `CREATE TABLE T AS SELECT a.N * 100 + b.N AS K FROM ${digits('a')}, ${digits('b')}, D AS c WHERE c.N < 2`,
      );
      const hub = await startWarehouseHub(auditing(place, { T: { keys: { k: 'K' } } }));
      expect(await hub.audit()).toMatchObject({ duplicatedValues: 4900, rowsInvolved: 9800, openFindings: 4900 });
      expect(await place.sql('SELECT COUNT(DISTINCT KEY_VALUE), COUNT(*) FROM POSTRIDER_FINDINGS')).toEqual([
        ['4900', '4900'],
      ]);
    });
  });
}
