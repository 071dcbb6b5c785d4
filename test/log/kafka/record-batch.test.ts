import { createRequire } from 'node:module';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { crc32c } from '../../../src/log/kafka/crc32c.ts';
import { decodeBatches, encodeBatch, newRecord } from '../../../src/log/kafka/record-batch.ts';

const require = createRequire(import.meta.url);
const Decoder = require('kafkajs/src/protocol/decoder');
const decodeWithKafkajs = require('kafkajs/src/protocol/recordBatch/v0/decoder');
const kafkajsCrc = require('kafkajs/src/protocol/recordBatch/crc32C');

const identity = { producerId: 2n ** 40n, epoch: 3, sequence: 2 ** 31 - 1 };
const text = fc.string({ unit: 'grapheme', maxLength: 200, size: 'max' });
const anyRecords = fc.array(
  fc.tuple(text, text, fc.integer({ min: 0, max: 2 ** 42 })).map((parts) => newRecord(...parts)),
  { minLength: 1, maxLength: 80, size: 'max' },
);
const batchOf = (...values) =>
  encodeBatch(
    values.map((value) => newRecord('key', value, 1)),
    identity,
  );
const valuesOf = (bytes, from) => [...decodeBatches(bytes, from)].map(({ value }) => value.toString());

test('the checksum gives the standard check value, and agrees with kafkajs at any length', () => {
  expect(crc32c(Buffer.from('123456789'))).toBe(0xe3069283);
  const agrees = fc.property(fc.uint8Array({ maxLength: 100, size: 'max' }), (array) => {
    const bytes = Buffer.from(array).subarray(1);
    expect(crc32c(bytes)).toBe(kafkajsCrc(bytes));
  });
  fc.assert(agrees, { seed: 1 });
});

test('kafkajs and the hub both read back what the hub encodes', async () => {
  const roundTrip = fc.asyncProperty(anyRecords, async (records) => {
    const bytes = encodeBatch(records, identity);
    const batch = await decodeWithKafkajs(new Decoder(bytes));
    expect(batch).toMatchObject({ producerId: String(2 ** 40), producerEpoch: 3, firstSequence: 2 ** 31 - 1 });
    expect(Number(batch.maxTimestamp)).toBe(Math.max(...records.map((record) => record.time)));
    expect(batch.records.map((r) => newRecord(String(r.key), String(r.value), Number(r.timestamp)))).toEqual(records);
    expect(valuesOf(bytes, 0)).toEqual(records.map((record) => record.value));
  });
  await fc.assert(roundTrip, { seed: 1, numRuns: 30 });
});

test('records before the wanted offset and a last batch that is cut short are left out', () => {
  const next = batchOf('d');
  for (let length = 0; length < next.length; length++) {
    expect(valuesOf(Buffer.concat([batchOf('a', 'b', 'c'), next.subarray(0, length)]), 1)).toEqual(['b', 'c']);
  }
});

test('a damaged batch is an error, not a changed value', () => {
  const batch = batchOf('Amount: 100');
  batch[batch.indexOf('100')] += 1;
  expect(() => valuesOf(batch, 0)).toThrow('The batch at offset 0 is damaged');
});
