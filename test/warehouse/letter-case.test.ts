import { expect, test } from 'vitest';
import { keyValue } from '../../src/unicity/key-value.ts';
import { query, withSession } from '../../src/warehouse/warehouse.ts';
import { duckDbPlace } from './place.ts';

/** The capitals of Unicode 16 and 17. Newer versions of Node lower them, and DuckDB does not yet. */
const ADDED_LATELY = /[\u1c89\ua7cb\ua7cc\ua7ce\ua7d2\ua7d4\ua7da\ua7dc\u{10d50}-\u{10d65}\u{16ea0}-\u{16eb8}]/u;

test('DuckDB lowers every character up to Unicode 15 as the stream does', async () => {
  const codes = Array.from({ length: 0x20000 }, (_, code) => code).filter((code) => code > 32 && code >> 11 !== 27);
  const text = codes.map((code) => String.fromCodePoint(code)).join('');
  const [[lowered]] = await withSession((await duckDbPlace()).access().warehouse, (session) =>
    query(session, `SELECT ${session.dialect.lower('?')}`, [text]),
  );
  const inStream = [...keyValue({ fields: ['V'], ignoreCase: true }, { fields: { V: text } })];
  const inWarehouse = [...lowered];
  const differing = [...text].filter((_, index) => inStream[index] !== inWarehouse[index]);
  expect(differing.filter((letter) => !ADDED_LATELY.test(letter))).toEqual([]);
});
