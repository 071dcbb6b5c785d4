import { LosslessNumber } from 'lossless-json';
import type { KafkaSource } from '../../config/sections/sources/kafka.ts';
import { DAY } from '../../model/duration.ts';
import type { FieldTypeName } from '../../model/field-types.ts';
import { toJson } from '../../model/json.ts';
import { InvalidValue, isLongNumber, isPlainObject, shown } from '../../model/values.ts';
import { fieldSchema, type Schema } from './connect-json.ts';

const MOST_DECIMAL_BYTES = 200;
const MOST_SCALE = 1000;
const MOST_DEPTH = 20;
const SECOND_NS = 1_000_000_000n;
const NS_IN = { ms: 1_000_000n, us: 1000n, ns: 1n } as const;

const isNumeric = (value: unknown): value is number | LosslessNumber =>
  typeof value === 'number' || isLongNumber(value);

function wholeNumber(value: unknown): bigint {
  if (!isNumeric(value) || !/^-?\d{1,20}$/.test(String(value))) {
    throw new InvalidValue(`must be a whole number, as its schema says, not ${shown(value)}`);
  }
  return BigInt(String(value));
}

/** The bytes are a big-endian integer in two's complement. */
function decimal(base64: unknown, scale: unknown): LosslessNumber {
  const bytes = Buffer.from(typeof base64 === 'string' ? base64 : '', 'base64');
  const places = typeof scale === 'string' || typeof scale === 'number' ? Number(scale) : Number.NaN;
  if (
    !bytes.length ||
    bytes.length > MOST_DECIMAL_BYTES ||
    !Number.isInteger(places) ||
    Math.abs(places) > MOST_SCALE
  ) {
    throw new InvalidValue('is not a decimal of a size that the hub takes');
  }
  const unscaled = BigInt.asIntN(8 * bytes.length, BigInt(`0x${bytes.toString('hex')}`));
  if (places <= 0) return new LosslessNumber(String(unscaled * 10n ** BigInt(-places)));
  const digits = String(unscaled < 0 ? -unscaled : unscaled).padStart(places + 1, '0');
  return new LosslessNumber(`${unscaled < 0 ? '-' : ''}${digits.slice(0, -places)}.${digits.slice(-places)}`);
}

function isoTime(milliseconds: number): string {
  const date = new Date(milliseconds);
  const year = date.getUTCFullYear();
  if (!(year >= 1 && year <= 9999)) throw new InvalidValue('is infinite, or outside the years 1 to 9999');
  return date.toISOString();
}

const day = (value: unknown): string => isoTime(Number(wholeNumber(value)) * DAY).slice(0, 10);

/** Debezium counts a time without a zone as if it were UTC. */
function moment(value: unknown, unit: bigint): string {
  const nanoseconds = wholeNumber(value) * unit;
  const fraction = ((nanoseconds % SECOND_NS) + SECOND_NS) % SECOND_NS;
  const digits = String(fraction).padStart(9, '0').replace(/0+$/, '').padEnd(3, '0');
  return `${isoTime(Number((nanoseconds - fraction) / NS_IN.ms)).slice(0, 20)}${digits}Z`;
}

function timeOfDay(value: unknown, unit: bigint): string {
  const text = moment(value, unit);
  if (text === '1970-01-02T00:00:00.000Z') return '24:00:00.000';
  if (!text.startsWith('1970-01-01')) throw new InvalidValue('is not a time of day');
  return text.slice(11, -1);
}

const isVariableDecimal = (value: unknown): value is { scale: unknown; value: unknown } =>
  isPlainObject(value) && 'scale' in value && typeof value.value === 'string' && Object.keys(value).length === 2;

const LOGICAL_TYPES = new Map<unknown, (value: unknown, schema: Schema) => unknown>([
  [
    'org.apache.kafka.connect.data.Decimal',
    (value, { parameters }) =>
      isNumeric(value) ? value : decimal(value, isPlainObject(parameters) && parameters.scale),
  ],
  [
    'io.debezium.data.VariableScaleDecimal',
    (value) => (isVariableDecimal(value) ? decimal(value.value, value.scale) : value),
  ],
  ['org.apache.kafka.connect.data.Date', day],
  ['org.apache.kafka.connect.data.Time', (value) => timeOfDay(value, NS_IN.ms)],
  ['org.apache.kafka.connect.data.Timestamp', (value) => moment(value, NS_IN.ms)],
  ['io.debezium.time.Date', day],
  ['io.debezium.time.IsoDate', (value) => (typeof value === 'string' ? value.replace(/Z$/, '') : value)],
  ['io.debezium.time.Time', (value) => timeOfDay(value, NS_IN.ms)],
  ['io.debezium.time.MicroTime', (value) => timeOfDay(value, NS_IN.us)],
  ['io.debezium.time.NanoTime', (value) => timeOfDay(value, NS_IN.ns)],
  ['io.debezium.time.Timestamp', (value) => moment(value, NS_IN.ms)],
  ['io.debezium.time.MicroTimestamp', (value) => moment(value, NS_IN.us)],
  ['io.debezium.time.NanoTimestamp', (value) => moment(value, NS_IN.ns)],
]);

/** Undoes the encodings that the schema names. */
function decode(value: unknown, schema: Schema | undefined, depth: number): unknown {
  if (depth > MOST_DEPTH) throw new InvalidValue(`is nested more than ${MOST_DEPTH} deep`);
  const logical = value !== null && schema && LOGICAL_TYPES.get(schema.name);
  if (logical) return logical(value, schema);
  if (Array.isArray(value)) {
    return value.map((item) => decode(item, isPlainObject(schema?.items) ? schema.items : undefined, depth + 1));
  }
  if (typeof value !== 'object' || value === null || isNumeric(value)) return value;
  const members = Object.entries(value).map(([name, member]) => [
    name,
    decode(member, fieldSchema(schema, name), depth + 1),
  ]);
  return Object.fromEntries(members);
}

const SCHEMAS_ADVICE = "Turn the JSON converter's schemas.enable on";

/** With no schema, only one unit puts a time between 1900 and 2200 and outside the two years round the start of 1970. */
function momentOfUnknownUnit(value: number | LosslessNumber): string {
  const fits = (unit: bigint): boolean => {
    const years = (Number(value) * Number(unit)) / 1e6 / (365.25 * DAY);
    return years > -70 && years < 230 && Math.abs(years) > 1;
  };
  const unit = Object.values(NS_IN).find(fits);
  if (!unit) throw new InvalidValue(`is ${shown(value)}, in a unit that only a schema can tell. ${SCHEMAS_ADVICE}`);
  return moment(value, unit);
}

/** Whether a number's text may be a decimal's bytes in base64. `1234` is either itself or an unscaled -2658824. */
function mayBeBytes(value: unknown, decimals: KafkaSource['decimals']): boolean {
  const isBase64 = typeof value === 'string' && value.length % 4 === 0 && /^[\w+/]+=*$/.test(value);
  return isBase64 && (decimals !== 'string' || Number.isNaN(Number(value)));
}

function decodeByType(value: unknown, type: FieldTypeName, decimals: KafkaSource['decimals']): unknown {
  if (type === 'date' && isNumeric(value)) return day(value);
  if (type === 'datetime' && isNumeric(value)) return momentOfUnknownUnit(value);
  if (isVariableDecimal(value)) return decimal(value.value, value.scale);
  if ((type === 'number' || type === 'integer') && mayBeBytes(value, decimals)) {
    throw new InvalidValue(
      `is ${shown(value)}, which may be a decimal in base64, whose scale is only in the schema. ${SCHEMAS_ADVICE}, ` +
        'or set decimal.handling.mode=string on the connector and decimals: string on the source',
    );
  }
  return decode(value, undefined, 0);
}

/** A column's value as the publish call takes it for a field of that type. Throws `InvalidValue`. */
export function columnValue(
  value: unknown,
  schema: Schema | undefined,
  type: FieldTypeName,
  decimals?: KafkaSource['decimals'],
): unknown {
  const decoded = schema ? decode(value, schema, 0) : decodeByType(value, type, decimals);
  if (type === 'boolean' && (decoded === 0 || decoded === 1)) return decoded === 1;
  const isText = type === 'text' || type === 'id';
  return isText && typeof decoded !== 'string' && decoded !== null ? toJson(decoded) : decoded;
}
