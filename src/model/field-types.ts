import { readDate, readDateTime } from './dates.ts';
import { jsonLiteral as json } from './json.ts';
import { javaDouble, readInteger, readNumber } from './numbers.ts';
import { InvalidValue, isLongNumber, shown, type Value } from './values.ts';
import { escapeXml, findNonXmlCharacter } from './xml-text.ts';

export const FIELD_TYPE_NAMES = ['text', 'number', 'integer', 'boolean', 'date', 'datetime', 'id'] as const;
export type FieldTypeName = (typeof FIELD_TYPE_NAMES)[number];

type Present = NonNullable<Value>;

export interface FieldType {
  /** Turns a JSON value that is neither null nor empty into its canonical form, or throws `InvalidValue`. */
  read(input: unknown): Present;
  /** A JSON literal with every digit. */
  json(value: Present): string;
  /** Escaped element content. */
  xml(value: Present): string;
  xsd: string;
}

export const MAX_ID_LENGTH = 255;

function readText(input: unknown): string {
  if (typeof input !== 'string') throw new InvalidValue(`must be text in quotes, not ${shown(input)}`);
  const position = findNonXmlCharacter(input);
  if (position < 0) return input;
  const code = input.charCodeAt(position).toString(16).toUpperCase().padStart(4, '0');
  throw new InvalidValue(`has the character U+${code} at position ${position + 1}, which XML cannot carry`);
}

export function readId(input: unknown): string {
  const id = readText(typeof input === 'number' || isLongNumber(input) ? String(readInteger(input)) : input);
  if (id.length > MAX_ID_LENGTH) throw new InvalidValue(`is longer than ${MAX_ID_LENGTH} characters`);
  return id;
}

function readBoolean(input: unknown): boolean {
  if (typeof input === 'boolean') return input;
  if (typeof input === 'string' && /^(true|false)$/i.test(input)) return input.length === 4;
  throw new InvalidValue(`must be true or false, not ${shown(input)}`);
}

// A stored value may date from before its field's type was changed, so every type escapes whatever text it is given.
const xml = (value: Present): string => (typeof value === 'string' ? escapeXml(value) : String(value));
const isNumeral = (value: Present): value is number | string =>
  typeof value === 'number' || /^-?(0|[1-9]\d*)(\.\d+)?$/.test(String(value));
const numeralJson = (value: Present): string => (isNumeral(value) ? String(value) : json(value));
const doubleXml = (value: Present): string => (isNumeral(value) ? javaDouble(value) : xml(value));

export const FIELD_TYPES: Readonly<Record<FieldTypeName, FieldType>> = {
  text: { read: readText, json, xml, xsd: 'xsd:string' },
  number: { read: readNumber, json: numeralJson, xml: doubleXml, xsd: 'xsd:double' },
  integer: { read: readInteger, json: numeralJson, xml, xsd: 'xsd:long' },
  boolean: { read: readBoolean, json, xml, xsd: 'xsd:boolean' },
  date: { read: readDate, json, xml, xsd: 'xsd:date' },
  datetime: { read: readDateTime, json, xml, xsd: 'xsd:dateTime' },
  id: { read: readId, json, xml, xsd: 'xsd:string' },
};

/** The canonical value of outside input. As in Salesforce, empty text is null. Throws `InvalidValue`. */
export function readValue(type: FieldTypeName, input: unknown): Value {
  return input === null || input === undefined || input === '' ? null : FIELD_TYPES[type].read(input);
}
