import { expect, test } from 'vitest';
import { NativeFormat } from '../../src/sources/kafka/native.ts';
import { withWriteBacks } from '../../src/subscriber/write-backs.ts';
import { CIRCUMSTANCES, change, sourceOf } from './debezium-messages.ts';

function reader(settings: object = {}) {
  const format = new NativeFormat(...sourceOf({ Name: 'text', Amount: 'number' }, settings));
  return (value: unknown) => {
    const bytes = Buffer.isBuffer(value) ? value : Buffer.from(JSON.stringify(value));
    return format.read({ offset: 0, time: 0, key: null, value: bytes }, CIRCUMSTANCES);
  };
}

test('fields are mapped in any letter case, and undeclared ones are ignored', () => {
  const event = reader({ map: { Name: 'title' }, id: 'no' })({ fields: { No: 7, TITLE: 'a', amount: 1, other: {} } });
  expect(event).toMatchObject({ id: '7', change: 'upsert', eventId: 'by-offset', origin: { by: 'source:shop' } });
  expect(event?.fields).toEqual({ Name: 'a', Amount: 1 });
});

test("an event's own IDs and version are kept", () => {
  const event = reader()({ eventId: 'mine', version: 3, fields: { Id: 'a' } });
  expect(event).toMatchObject({ eventId: 'mine', id: 'a', version: 3 });
});

test.each(['Amount', 'total'])(
  'a field is unknown until it has come as %s, and null when absent after that',
  (name) => {
    const read = reader({ map: name === 'Amount' ? {} : { Amount: name } });
    const events = [{ Name: 'a' }, {}, { [name]: null }, {}].map((fields) => read({ id: 'a', fields }));
    expect(events.map(({ fields, origin }) => [fields, origin.partial])).toEqual([
      [{ Name: 'a' }, true],
      [{ Name: null }, true],
      [{ Amount: null }, undefined],
      [{}, undefined],
    ]);
  },
);

test("while a field has never come, an update still clears nothing, and an upsert none of a listener's values", () => {
  const read = reader();
  read({ id: 'a', fields: { Name: 'first' } });
  expect(read({ id: 'a', change: 'UPDATE', fields: {} })?.fields).toEqual({});
  const stored = { fields: { Name: 'written' }, written: ['Name'], replayId: 1 };
  expect(withWriteBacks(stored, read({ id: 'a', fields: {} }), []).fields).toEqual({ Name: 'written' });
});

test('a byte order mark makes no difference', () => {
  expect(reader()(Buffer.from('\ufeff{"fields":{"Name":"a"}}'))?.fields).toEqual({ Name: 'a' });
});

test.each([
  [Buffer.from('{"fields":{"Name":"é"}}', 'latin1'), 'not UTF-8'],
  [Buffer.from('{'), 'not JSON'],
  [{ Name: 'a' }, 'Put the values inside fields'],
  [change('c', 1, {}), 'set format: debezium'],
])('a message that is no event gets a reason: %#', (value, reason) => {
  expect(() => reader()(value)).toThrow(reason);
});
