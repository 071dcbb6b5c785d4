import { Decimal } from 'decimal.js';
import { InvalidValue, isLongNumber, shown } from './values.ts';

const NUMERAL = /^[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d{1,9})?$/;
const MAX_DIGITS = 300;
const LONG_LIMIT = 2n ** 63n;

/** The canonical value of a decimal: a JavaScript number if that is exact, and plain digits if not. */
export function decimalValue(decimal: Decimal): number | string {
  if (decimal.precision() > MAX_DIGITS || Math.abs(decimal.e) > MAX_DIGITS) {
    throw new InvalidValue(`has more than ${MAX_DIGITS} digits`);
  }
  const double = decimal.toNumber();
  return Math.abs(double) <= Number.MAX_SAFE_INTEGER && decimal.equals(double) ? double + 0 : decimal.toFixed();
}

export function readNumber(input: unknown): number | string {
  // Adding zero turns -0 into 0.
  if (typeof input === 'number' && Math.abs(input) <= Number.MAX_SAFE_INTEGER) return input + 0;
  const text = typeof input === 'number' || isLongNumber(input) ? String(input) : input;
  if (typeof text !== 'string' || !NUMERAL.test(text)) {
    throw new InvalidValue(`must be a number such as 1234.5, not ${shown(input)}`);
  }
  return decimalValue(new Decimal(text));
}

export function readInteger(input: unknown): number | string {
  const value = readNumber(input);
  if (typeof value === 'number' ? !Number.isInteger(value) : value.includes('.')) {
    throw new InvalidValue(`must be a whole number, not ${shown(input)}`);
  }
  if (typeof value === 'string' && (BigInt(value) >= LONG_LIMIT || BigInt(value) < -LONG_LIMIT)) {
    throw new InvalidValue(`does not fit in 64 bits: ${shown(input)}`);
  }
  return value;
}

/** Spells a number as Java, and so Salesforce, spells a double. One too long for a double keeps its plain digits. */
export function javaDouble(value: number | string): string {
  if (typeof value === 'string') return value.includes('.') ? value : `${value}.0`;
  const size = Math.abs(value);
  if (size === 0 || (size >= 1e-3 && size < 1e7)) return Number.isInteger(value) ? `${value}.0` : String(value);
  return value.toExponential().replace(/(\.\d+)?e\+?/, (_, fraction = '.0') => `${fraction}E`);
}

export function isLess(a: number | string, b: number | string): boolean {
  return typeof a === 'number' && typeof b === 'number' ? a < b : new Decimal(a).lessThan(b);
}
