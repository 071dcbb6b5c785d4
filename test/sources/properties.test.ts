import fc from 'fast-check';
import { expect, test } from 'vitest';
import { crc32c } from '../../src/log/kafka/crc32c.ts';
import { AT, encodeBatch, newRecord } from '../../src/log/kafka/record-batch.ts';
import { committedBatches } from '../../src/sources/kafka/committed-batches.ts';
import { DebeziumFormat } from '../../src/sources/kafka/debezium.ts';
import { columnValue } from '../../src/sources/kafka/debezium-values.ts';
import { keepMessage, restoreMessage } from '../../src/sources/kafka/message.ts';
import { NativeFormat } from '../../src/sources/kafka/native.ts';
import { Unreadable } from '../../src/sources/source-event.ts';
import { CIRCUMSTANCES, sourceOf, UNCHANGED } from './debezium-messages.ts';

const RUNS = { seed: 20_270_102, numRuns: 2000 };
const FIELDS = { T: 'text', N: 'number', I: 'integer', B: 'boolean', D: 'date', M: 'datetime', R: 'id' };
const COLUMNS = [...Object.keys(FIELDS), 'id'];

const oddObject = fc.dictionary(
  fc.constantFrom('toString', 'valueOf', '__proto__', 'isLosslessNumber', 'scale', 'value', 'source'),
  fc.jsonValue({ maxDepth: 1 }),
);
const anything = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.integer(),
  fc.maxSafeInteger(),
  fc.base64String(),
  fc.constantFrom(null, UNCHANGED, 1e300),
  oddObject,
);
const mostly = <T>(usual: fc.Arbitrary<T>) =>
  fc.oneof({ weight: 8, arbitrary: usual }, { weight: 1, arbitrary: anything });
const row = mostly(fc.dictionary(fc.constantFrom(...COLUMNS), anything, { maxKeys: 2 }));

const logicalName = fc.constantFrom(
  ...['Date', 'Time', 'MicroTime', 'Timestamp', 'NanoTimestamp', 'IsoDate'].map((name) => `io.debezium.time.${name}`),
  'org.apache.kafka.connect.data.Decimal',
  'io.debezium.data.VariableScaleDecimal',
);
const columnSchema = fc.record({
  field: fc.constantFrom(...COLUMNS),
  name: mostly(logicalName),
  parameters: mostly(fc.record({ scale: anything })),
});
const rowSchema = (field: string) =>
  fc.record({ field: fc.constant(field), fields: mostly(fc.array(mostly(columnSchema))) });
const envelope = fc.record({
  before: row,
  after: row,
  source: mostly(fc.record({ lsn: anything, ts_ms: anything, sequence: anything })),
  op: mostly(fc.constantFrom('c', 'u', 'd', 'r', 't', 'm')),
});
const wrapped = fc.record({
  schema: mostly(fc.record({ fields: fc.tuple(rowSchema('before'), rowSchema('after')) })),
  payload: envelope,
});
const nativeEvent = fc.record(
  {
    change: mostly(fc.constantFrom('create', 'update', 'delete')),
    id: mostly(fc.uuid()),
    version: anything,
    fields: row,
    previous: row,
  },
  { requiredKeys: ['fields'] },
);

const rawBytes = fc.uint8Array().map((bytes) => Buffer.from(bytes));
const encoded = (content: fc.Arbitrary<unknown>) => {
  const whole = mostly(content).map((value) => Buffer.from(JSON.stringify(value)));
  const cut = fc.tuple(whole, fc.nat()).map(([bytes, at]) => bytes.subarray(0, at % bytes.length));
  const deep = fc.constant(Buffer.from(`{"op":"c","after":{"T":${'['.repeat(20_000)}${']'.repeat(20_000)}}}`));
  return fc.oneof({ weight: 40, arbitrary: whole }, cut, rawBytes, deep, fc.constant(null));
};

test.each([
  ['Debezium', new DebeziumFormat(...sourceOf(FIELDS)), fc.oneof(envelope, wrapped)],
  ['native', new NativeFormat(...sourceOf(FIELDS)), nativeEvent],
])('any %s message gives an event, nothing, or a reason', (_name, format, value) => {
  const outcomes = new Set<string>();
  const key = encoded(fc.record({ id: mostly(fc.nat()) }));
  const property = fc.property(key, encoded(value), fc.boolean(), (key, value, afterGap) => {
    try {
      const event = format.read({ offset: 0, time: 0, key, value, afterGap }, CIRCUMSTANCES);
      outcomes.add(event ? 'event' : 'nothing');
      if (event) expect(JSON.parse(JSON.stringify(event))).toEqual(event);
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      outcomes.add('reason');
    }
  });
  fc.assert(property, RUNS);
  expect(outcomes.size).toBe(3);
});

test('a decimal keeps every digit', () => {
  const property = fc.property(fc.bigInt(-(2n ** 127n), 2n ** 127n - 1n), fc.nat(50), (unscaled, scale) => {
    const value = Buffer.from(BigInt.asUintN(128, unscaled).toString(16).padStart(32, '0'), 'hex').toString('base64');
    const [whole, fraction = ''] = String(columnValue({ scale, value }, undefined, 'number')).split('.');
    expect([BigInt(whole + fraction), fraction.length]).toEqual([unscaled, scale]);
  });
  fc.assert(property, RUNS);
});

test('a kept message comes back with every byte', () => {
  const bytes = fc.option(
    fc.oneof(
      rawBytes,
      fc.string({ unit: 'binary' }).map((text) => Buffer.from(text)),
    ),
  );
  const property = fc.property(bytes, bytes, fc.array(fc.tuple(fc.string(), bytes)), (key, value, headers) => {
    const message = { offset: 1, time: 2, key, value, headers: new Map(headers) };
    expect(restoreMessage(keepMessage(message, 'life'))).toEqual({ message, life: 'life' });
  });
  fc.assert(property, { ...RUNS, numRuns: 300 });
});

test('a batch that cannot be unpacked is kept as one message, and reading goes on after it', async () => {
  const property = fc.asyncProperty(fc.integer({ min: 1, max: 7 }), fc.string(), async (codec, value) => {
    const batches = encodeBatch([newRecord('key', value, 0)], { producerId: 0n, epoch: 0, sequence: 0 });
    batches.writeInt16BE(codec, AT.attributes);
    batches.writeUInt32BE(crc32c(batches.subarray(AT.attributes)), AT.crc);
    const found = [];
    for await (const { messages, next } of committedBatches({ batches, aborted: [] }, 0)) found.push(...messages, next);
    expect(found).toMatchObject([{ fault: expect.stringContaining('cannot be unpacked') }, 1]);
  });
  await fc.assert(property, { ...RUNS, numRuns: 200 });
});
