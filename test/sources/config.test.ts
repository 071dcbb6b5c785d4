import { expect, test } from 'vitest';
import { configOf, sourceOf } from './debezium-messages.ts';

const FIELDS = { Name: { type: 'text', required: true }, Amount: 'number' };

test.each([
  [{ type: 'kafak' }, /sources.shop.type.*Did you mean kafka\?/],
  [{ type: undefined }, /sources.shop.type.*Is required/],
  [{ topik: 'x' }, /Did you mean topic\?/],
  [{ format: 'avro' }, /Choose from native, debezium/],
  [{ object: 'Dael' }, /Did you mean Deal\?/],
  [{ brokers: undefined }, /Add brokers/],
  [{ map: { Nmae: 'title' } }, /no field of Deal named Nmae/],
  [{ without: 'Name' }, /Name is required, so the source must supply it/],
  [{ without: 'Amount', map: { Amount: 'total' } }, /Amount is in map too/],
])('the mistake in %j is named', (settings, message) => {
  expect(() => sourceOf(FIELDS, settings)).toThrow(message);
});

test("a source uses the hub's Kafka, but may not read the hub's own topics", () => {
  const load = (topic: string) => {
    const sources = { shop: { type: 'kafka', topic, object: 'Deal' } };
    const settings = { kafka: { brokers: ['localhost:9092'] }, objects: { Deal: { fields: FIELDS } }, sources };
    return configOf(settings);
  };
  expect(load('deals').sources.all).toMatchObject([{ kafka: { brokers: ['localhost:9092'] } }]);
  expect(() => load('postrider.Deal')).toThrow("one of the hub's own topics");
});
