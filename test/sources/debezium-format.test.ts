import { describe, expect, test } from 'vitest';
import { DebeziumFormat } from '../../src/sources/kafka/debezium.ts';
import { CIRCUMSTANCES, change, sourceOf, UNCHANGED } from './debezium-messages.ts';

const bytes = (content: unknown) =>
  content === null ? null : Buffer.from(typeof content === 'string' ? content : JSON.stringify(content));

function read(format: DebeziumFormat, value: unknown, key: unknown = { id: 1 }) {
  return format.read({ offset: 0, time: 0, key: bytes(key), value: bytes(value) }, CIRCUMSTANCES);
}

const formatOf = (...args: Parameters<typeof sourceOf>) => new DebeziumFormat(...sourceOf(...args));

/** `literal` is JSON text, so that a long number keeps its digits. */
function message(literal: string, schema?: object) {
  const payload = change('c', 1, { x: 'LITERAL' });
  const envelope = { fields: [{ field: 'after', fields: [{ ...schema, field: 'x' }] }] };
  return JSON.stringify(schema ? { schema: envelope, payload } : payload).replace('"LITERAL"', literal);
}

const column = (type: string, literal: string, schema?: object) =>
  read(formatOf({ X: type }), message(literal, schema))?.fields.X;

const time = (name: string) => ({ name: `io.debezium.time.${name}` });
const decimal = (scale: number) => ({
  name: 'org.apache.kafka.connect.data.Decimal',
  parameters: { scale: `${scale}` },
});

describe('a column', () => {
  test.each([
    ['number', '"MDk="', decimal(2), 123.45],
    ['number', '"/w=="', decimal(3), -0.001],
    ['number', '"AIA="', decimal(-2), 12_800],
    ['number', '"f/////////8="', decimal(2), '92233720368547758.07'],
    ['number', '12.5', decimal(1), 12.5],
    ['text', '"AGQ="', decimal(2), '1.00'],
    ['number', '{"scale":1,"value":"fQ=="}', undefined, 12.5],
    ['number', '"12.50"', undefined, 12.5],
    ['integer', '-9223372036854775808', undefined, '-9223372036854775808'],
    ['date', '-1', time('Date'), '1969-12-31'],
    ['date', '20849', undefined, '2027-01-31'],
    ['datetime', '-1', time('MicroTimestamp'), '1969-12-31T23:59:59.999999Z'],
    ['datetime', '1801387800123456789', time('NanoTimestamp'), '2027-01-31T09:30:00.123456789Z'],
    ['datetime', '1801387800123', time('Timestamp'), '2027-01-31T09:30:00.123Z'],
    ['datetime', '1801387800123', undefined, '2027-01-31T09:30:00.123Z'],
    ['datetime', '1801387800123456', undefined, '2027-01-31T09:30:00.123456Z'],
    ['text', '34200000001', time('MicroTime'), '09:30:00.000001'],
    ['text', '[0,null]', { items: time('Date') }, '["1970-01-01",null]'],
    ['text', '42', undefined, '42'],
    ['boolean', '1', { type: 'int16' }, true],
    ['date', 'null', time('Date'), null],
  ])('for a field of type %s reads %s', (type, literal, schema, expected) => {
    expect(column(type, literal, schema)).toBe(expected);
  });

  test.each([
    ['number', '"MDk="', undefined, 'decimal.handling.mode=string'],
    ['number', '"1234"', undefined, 'decimals: string'],
    ['number', '"1e10"', undefined, 'decimals: string'],
    ['integer', '"12345678"', undefined, 'decimals: string'],
    ['number', '"NAN"', undefined, 'X must be a number'],
    ['datetime', '86400000', undefined, 'a unit that only a schema can tell'],
    ['datetime', '9223372036825200000', time('MicroTimestamp'), 'The column x is infinite'],
    ['datetime', '"infinity"', time('ZonedTimestamp'), 'X must be a date and time'],
  ])('for a field of type %s refuses %s', (type, literal, schema, reason) => {
    expect(() => column(type, literal, schema)).toThrow(reason);
  });

  test('of digits that could be base64 is a number once the schema or the source says that decimals are text', () => {
    const format = formatOf({ X: 'number' }, { decimals: 'string' });
    expect(read(format, message('"1234"'))?.fields.X).toBe(1234);
    expect(() => read(format, message('"MDk="'))).toThrow('decimal.handling.mode=string');
    expect(column('number', '"1234"', { type: 'string' })).toBe(1234);
    expect(column('number', '"1234"', decimal(2))).toBe(-26_588.24);
  });

  test('follows a change of schema', () => {
    const format = formatOf({ X: 'number' });
    const values = [2, 2, 1].map((scale) => read(format, message('"MDk="', decimal(scale)))?.fields.X);
    expect(values).toEqual([123.45, 123.45, 1234.5]);
  });

  test.each([
    [UNCHANGED],
    [[UNCHANGED]],
    [btoa(UNCHANGED)],
    [[...Buffer.from(UNCHANGED)]],
    [{ [UNCHANGED]: UNCHANGED }],
  ])('that did not change is left unknown: %j', (notes) => {
    const event = read(formatOf({ Name: 'text', Notes: 'text' }), change('u', 1, { name: 'a', notes }));
    expect(event).toMatchObject({ origin: { partial: true } });
    expect(event?.fields).toEqual({ Name: 'a' });
  });
});

describe('the record ID', () => {
  const idOf = (key: unknown, value: object, settings = {}) => read(formatOf({}, settings), value, key)?.id;

  test('is the key, with every digit', () => {
    expect(idOf('{"id":9007199254740993}', change('c', 1, {}))).toBe('9007199254740993');
  });

  test('differs for different keys of several columns', () => {
    const keys = [
      { a: 'x|y', b: 'z' },
      { a: 'x', b: 'y|z' },
      { a: 'x', b: 2 },
    ];
    expect(keys.map((key) => idOf(key, change('c', 1, {})))).toEqual(['x\\|y|z', 'x|y\\|z', 'x|2']);
  });

  test('comes from the columns that id names, but never from the filler in a delete', () => {
    expect(idOf(null, change('c', 1, { No: 7 }), { id: 'no' })).toBe('7');
    expect(idOf({ no: 0 }, change('d', 1, { no: 0 }), { id: 'no' })).toBe('0');
    expect(() => idOf({ id: 1 }, change('d', 1, { id: 1, no: 0 }), { id: 'no' })).toThrow('There is no no');
    expect(() => idOf(null, change('c', 1, {}))).toThrow('has no key');
  });
});

describe('a change', () => {
  const format = formatOf({ Name: 'text', Due: 'date' });
  const row = { name: 'a', due: null };

  test('gives the old values that can be read', () => {
    const before = { name: 'old', due: 2 ** 31 - 1 };
    expect(read(format, change('u', 1, row, { before }))?.previous).toEqual({ Name: 'old' });
  });

  test('from a database that was moved to a new server is newer, though its position is lower', () => {
    const moved = change('u', 1, row, { source: { lsn: 1, ts_ms: 1_800_000_060_000 } });
    expect(Number(read(format, moved)?.version)).toBeGreaterThan(Number(read(format, change('u', 900, row))?.version));
  });

  test('that truncates the table, or is no envelope, is left for an admin', () => {
    expect(() => read(format, { op: 't' }, null)).toThrow('truncated');
    expect(() => read(format, row)).toThrow('flattens');
  });

  test('is a platform event only if it is an insert', () => {
    const outbox = formatOf({ Name: 'text' }, {}, 'events');
    expect(['c', 'r', 'd'].map((op) => read(outbox, change(op, 1, row))?.change)).toEqual([
      'create',
      undefined,
      undefined,
    ]);
  });
});
