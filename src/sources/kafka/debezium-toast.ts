import { createHash } from 'node:crypto';
import { v4 } from 'uuid';
import { isPlainObject } from '../../model/values.ts';

// PostgreSQL leaves a long value that an update did not touch out of its log, and Debezium puts this in its place.
const PLACEHOLDER = '__debezium_unavailable_value';
const BYTES = Buffer.from(PLACEHOLDER);

/** Java's `UUID.nameUUIDFromBytes`: an MD5 hash, marked as version 3. */
const AS_UUID = v4({ random: createHash('md5').update(BYTES).digest() }).replace(/^(.{14})4/, '$13');

const TEXT_FORMS = new Set<unknown>([
  PLACEHOLDER,
  BYTES.toString('base64'),
  JSON.stringify({ [PLACEHOLDER]: PLACEHOLDER }),
]);

/** Whether a value stands for one that did not change, in the form that its column's type gives it. */
export function isUnchanged(value: unknown): boolean {
  if (typeof value === 'string') return value.length < 100 && TEXT_FORMS.has(value);
  if (!Array.isArray(value)) return isPlainObject(value) && PLACEHOLDER in value;
  if (value.length === 1) return value[0] === AS_UUID || TEXT_FORMS.has(value[0]);
  return value.length === BYTES.length && value.every((byte, index) => byte === BYTES[index]);
}

export function mayHaveUnchanged(row: Readonly<Record<string, unknown>>): boolean {
  return Object.values(row).some(isUnchanged);
}
