import { isSafeNumber, LosslessNumber, parse } from 'lossless-json';

// A number that a double could round has 16 digits, or an exponent of three. A match inside a string only costs time.
// The digits are spelt out, which lets the engine skip through the text several characters at a step.
const LONG_NUMBERS = new RegExp(String.raw`${'[\\d.]'.repeat(16)}(?<=(?:^|[:,[])\s*-?.{16})[\d.eE+-]*`, 'g');
const LARGE_EXPONENT = /[eE][+-]?\d{3,}\s*[,\]}]/;

function mayBeRounded(text: string): boolean {
  return LARGE_EXPONENT.test(text) || (text.match(LONG_NUMBERS) ?? []).some((number) => !isSafeNumber(number));
}

function parseNumber(text: string): number | LosslessNumber {
  return isSafeNumber(text) ? Number(text) : new LosslessNumber(text);
}

/** Like `JSON.parse`, but a number that a double would round comes as a `LosslessNumber`. */
export function parseJson(text: string): unknown {
  // This also makes the language's own parser the judge of what is JSON, whichever gives the result.
  const parsed: unknown = JSON.parse(text);
  return mayBeRounded(text) ? parse(text, null, { parseNumber, onDuplicateKey: ({ newValue }) => newValue }) : parsed;
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON escapes them
const NEEDS_ESCAPE = /["\\\x00-\x1f\ud800-\udfff]/;

/** The same as `JSON.stringify`, whose set-up costs more than all its work on a short text. */
export function jsonLiteral(value: unknown): string {
  return typeof value === 'string' && !NEEDS_ESCAPE.test(value) ? `"${value}"` : JSON.stringify(value);
}

/** JSON that is already written, for `toJson` to take as it is. */
export class RawJson {
  constructor(readonly text: string) {}
}

export function toJson(value: unknown): string {
  if (value instanceof RawJson) return value.text;
  if (value instanceof LosslessNumber) return value.value;
  if (Array.isArray(value)) return `[${value.map(toJson).join(',')}]`;
  if (typeof value !== 'object' || value === null) return jsonLiteral(value);
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return `{${members.map(([name, member]) => `${jsonLiteral(name)}:${toJson(member)}`).join(',')}}`;
}
