import { parseConfig } from '../../src/config/load.ts';
import type { KafkaSource } from '../../src/config/sections/sources/kafka.ts';
import { FieldMap } from '../../src/sources/field-map.ts';
import { SECRETS } from '../support/configs.ts';

export const UNCHANGED = '__debezium_unavailable_value';

/** A change event without schemas, committed at one second whatever its position. */
export function change(op: string, lsn: number, row: object | null, more: object = {}) {
  const source = { connector: 'postgresql', ts_ms: 1_800_000_000_000, snapshot: String(op === 'r'), lsn };
  return { before: op === 'd' ? row : null, after: op === 'd' ? null : row, source, op, ...more };
}

export function configOf(settings: object) {
  return parseConfig(JSON.stringify({ clients: { ops: { secret: SECRETS.ops } }, ...settings }), 'postrider.yaml');
}

/** A source and its field map, for tests of a format alone. */
export function sourceOf(fields: object, settings: object = {}, kind = 'objects') {
  const shop = { type: 'kafka', brokers: ['127.0.0.1:1'], topic: 'deals', object: 'Deal', ...settings };
  const config = configOf({ [kind]: { Deal: { fields } }, sources: { shop } });
  const source = config.sources.all[0] as KafkaSource;
  return [source, new FieldMap(source.mappings[0])] as const;
}

export const CIRCUMSTANCES = { place: { part: '0', offset: 0 }, eventId: 'by-offset', now: 0 };
