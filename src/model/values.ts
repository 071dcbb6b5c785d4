import { LosslessNumber } from 'lossless-json';

/**
 * A field's value in its one canonical form, so that `===` compares values. A number is a JavaScript number when that
 * keeps every digit, and plain decimal text when it does not. Dates and times are ISO text. Empty text is null.
 */
export type Value = string | number | boolean | null;

/** Values by their field's declared name. */
export type Fields = Readonly<Record<string, Value>>;

/** A value that does not fit its type. The message completes a sentence that starts with the field's name. */
export class InvalidValue extends Error {}

/** Shows outside input inside an error message, briefly. */
export function shown(input: unknown): string {
  if (Array.isArray(input)) return 'a list';
  if (typeof input === 'string') return JSON.stringify(input.length > 60 ? `${input.slice(0, 60)}…` : input);
  if (typeof input === 'object' && input !== null && !isLongNumber(input)) return 'an object';
  return String(input).slice(0, 60);
}

/** Outside JSON can imitate the library's own mark, and can even name such a number as its `__proto__`. */
export function isLongNumber(input: unknown): input is LosslessNumber {
  return input instanceof LosslessNumber && Object.getPrototypeOf(input) === LosslessNumber.prototype;
}

export function isPlainObject(input: unknown): input is Record<string, unknown> {
  return typeof input === 'object' && input !== null && Object.getPrototypeOf(input) === Object.prototype;
}

/** Outside text made fit to store and to print. PostgreSQL refuses NUL, and a terminal obeys other control characters. */
export function printable(text: string): string {
  return text.toWellFormed().replace(/[^\P{Cc}\n\t]/gu, ' ');
}
