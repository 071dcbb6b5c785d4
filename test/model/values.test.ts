import { Decimal } from 'decimal.js';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FIELD_TYPE_NAMES, FIELD_TYPES, readValue } from '../../src/model/field-types.ts';
import { hash52 } from '../../src/model/hash.ts';
import { notificationId, parseNotificationId } from '../../src/model/ids.ts';
import { jsonLiteral, parseJson } from '../../src/model/json.ts';
import { withChecksum } from '../../src/model/salesforce-id.ts';
import { InvalidValue } from '../../src/model/values.ts';

const seed = 20270102;
const numerals = fc.stringMatching(/^-?(0|[1-9]\d{0,24})(\.\d{1,24})?([eE][+-]?\d{1,2})?$/);

test('a number keeps every digit from JSON to XML and back to JSON', () => {
  fc.assert(
    fc.property(numerals, (numeral) => {
      const value = readValue('number', (parseJson(`[${numeral}]`) as unknown[])[0]) as number | string;
      expect(new Decimal(FIELD_TYPES.number.xml(value)).equals(numeral)).toBe(true);
      expect(readValue('number', (parseJson(`[${FIELD_TYPES.number.json(value)}]`) as unknown[])[0])).toBe(value);
      expect(readValue('number', numeral)).toBe(value);
    }),
    { seed, numRuns: 3000 },
  );
});

test('a long number keeps its digits wherever it stands, among long texts and numbers that need no care', () => {
  const spaces = fc.stringMatching(/^[ \t\r\n]{0,3}$/);
  const harmless = '"4000123412341234567", 0.30000000000000004';
  const places = [
    (text) => parseJson(text),
    (text) => parseJson(`[${text},${harmless}]`)[0],
    (text) => parseJson(`[${harmless},${text}]`)[2],
    (text) => parseJson(`{"a":[${harmless}],"b":${text}}`).b,
  ];
  fc.assert(
    fc.property(numerals, spaces, fc.constantFrom(...places), (numeral, space, valueAt) => {
      expect(new Decimal(String(valueAt(space + numeral + space))).equals(numeral)).toBe(true);
    }),
    { seed, numRuns: 3000 },
  );
});

test('any input gets a canonical value or a named fault', () => {
  const times = fc.stringMatching(/^\d{4}-[01]\d-[0-3]\d(T[0-2]\d:[0-6]\d(:\d\d(\.\d{1,10})?)?(Z|[+-]\d\d:?\d\d)?)?$/);
  fc.assert(
    fc.property(
      fc.constantFrom(...FIELD_TYPE_NAMES),
      fc.oneof(fc.jsonValue(), fc.string({ unit: 'binary' }), numerals, times),
      (type, input) => {
        try {
          const value = readValue(type, input);
          expect(readValue(type, value)).toBe(value);
        } catch (error) {
          expect(error).toBeInstanceOf(InvalidValue);
        }
      },
    ),
    { seed, numRuns: 5000 },
  );
});

test.each([
  ['00D7F00000107Xs', 'UAI'],
  ['04k5w000000TSwM', 'AAW'],
  ['04ln0000009JvY4', 'AAK'],
])('the checksum of %s is %s', (id, checksum) => {
  expect(withChecksum(id)).toBe(id + checksum);
});

test('a notification ID gives back its outbox and its place', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 62 ** 7 - 1 }), (seq) => {
      expect(parseNotificationId(notificationId('aB3xZ', seq))).toEqual({ tag: 'aB3xZ', seq });
    }),
    { seed },
  );
});

test('the hash that stored indexes rest on does not change', () => {
  expect([hash52(''), hash52('SO-1042'), hash52('🚚', 7)]).toMatchInlineSnapshot(`
    [
      2132394701082312,
      4007203197744041,
      1819673495279578,
    ]
  `);
});

test('a text is written as JSON.stringify writes it', () => {
  const unit = fc.oneof(fc.nat(0x7f), fc.nat(0xffff), fc.integer({ min: 0xd7ff, max: 0xe000 }));
  fc.assert(
    fc.property(fc.array(unit, { maxLength: 3 }), (units) => {
      const text = String.fromCharCode(...units);
      expect(jsonLiteral(text)).toBe(JSON.stringify(text));
    }),
    { seed, numRuns: 2000 },
  );
});
