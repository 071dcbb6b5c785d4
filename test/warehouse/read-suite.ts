import { describe, expect, test } from 'vitest';
import { readTable } from '../../src/warehouse/read-table.ts';
import { DEAL } from './hubs.ts';
import type { NewPlace, Place } from './place.ts';

export async function readAll(place: Place, table: string, settings = {}) {
  const hub = place.access(settings, { objects: { Deal: DEAL } });
  const pages = [];
  for await (const page of readTable(hub, table, hub.config.channels.get('Deal'))) pages.push(page);
  return pages.flat();
}

export function readSuite(newPlace: NewPlace) {
  describe('reading a table', () => {
    test('gives canonical values with every digit, and names what does not fit', async () => {
      const place = await newPlace();
      await place.sql(
        `CREATE TABLE "deals.2027" (ID INTEGER, "name" VARCHAR, AMOUNT DECIMAL(38,10), UNITS VARCHAR, WON BOOLEAN,
           "DAY" DATE, "AT" TIMESTAMP, "ORDER" BIGINT)`,
        `INSERT INTO "deals.2027" VALUES
           (1, 'O''Neil', 12345678901234567890.0123456789, '7', TRUE, '2027-01-31', '2027-01-31 09:30:00.123456',
            9223372036854775807),
           (2, '', 1.50, 'seven', NULL, NULL, NULL, NULL)`,
      );
      const [first, second] = await readAll(place, '"deals.2027"');
      expect(first).toEqual({
        id: '1',
        fields: {
          Name: "O'Neil",
          Amount: '12345678901234567890.0123456789',
          Units: 7,
          Won: true,
          Day: '2027-01-31',
          At: '2027-01-31T09:30:00.123456Z',
          Order: '9223372036854775807',
        },
      });
      expect(second).toEqual({
        id: '2',
        fields: { Name: null, Amount: 1.5, Won: null, Day: null, At: null, Order: null },
        incomplete: true,
        problem: expect.stringContaining('UNITS must be a number'),
      });
    });

    test('keeps a float whole, and gives a time with a zone in UTC', async () => {
      const place = await newPlace();
      await place.sql(
        'CREATE TABLE T (AMOUNT DOUBLE, "AT" TIMESTAMPTZ)',
        "INSERT INTO T VALUES (0.123456789012345, '2027-01-31 09:30:00+02:00')",
      );
      expect(await readAll(place, 't')).toEqual([
        { id: null, incomplete: true, fields: { Amount: 0.123456789012345, At: '2027-01-31T07:30:00.000Z' } },
      ]);
    });

    test.each([
      ['BOOLEAN', 'FALSE', 'TRUE'],
      ['INTEGER', '0', '1'],
      ['VARCHAR', "'N'", "'Y'"],
      ['DATE', 'NULL', "'2027-01-31'"],
    ])('skips rows marked deleted in a column of type %s', async (type, live, deleted) => {
      const place = await newPlace();
      await place.sql(
        `CREATE TABLE T (ID VARCHAR, GONE ${type})`,
        `INSERT INTO T VALUES ('a', ${live}), ('b', ${deleted}), ('c', NULL)`,
      );
      const rows = await readAll(place, 't', { audit: { tables: { T: { deleted: 'gone' } } } });
      expect(rows.map(({ id }) => id)).toEqual(['a', 'c']);
    });

    test('says that a table is missing, whatever is in its name', async () => {
      const place = await newPlace();
      await place.sql('CREATE TABLE T (ID VARCHAR)');
      await expect(readAll(place, `T"; DROP TABLE T; --'`)).rejects.toThrow('has no table');
      expect(await readAll(place, 'T')).toEqual([]);
    });
  });
}
