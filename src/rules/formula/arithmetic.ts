import { Decimal } from 'decimal.js';
import { decimalValue } from '../../model/numbers.ts';
import { EvaluationError } from './formula.ts';
import { converted } from './term.ts';

/** A canonical number. As a double, it stands for the decimal that it prints as. */
export type Numeric = number | string;

/** Room for any sum or product of two canonical numbers. */
const Exact = Decimal.clone({ precision: 1000, rounding: Decimal.ROUND_HALF_UP });
/** Salesforce's precision, for results that may never end. */
const Rounded = Decimal.clone({ precision: 39, rounding: Decimal.ROUND_HALF_UP });

/** A decimal of up to 15 digits survives the trip through a double. */
const SHORT = 1e15;
const SCALES = [1, 10, 100, 1e3, 1e4, 1e5, 1e6];

/** The power of ten that makes a short decimal whole. Anything else gives NaN, which fails every test below. */
function scaleOf(value: Numeric): number {
  if (typeof value === 'number') {
    for (const scale of SCALES) {
      const whole = Math.round(value * scale);
      if (whole / scale === value && Math.abs(whole) < SHORT) return scale;
    }
  }
  return Number.NaN;
}

const scaled = (value: Numeric, scale: number): number => Math.round((value as number) * scale);

function canonical(decimal: Decimal): Numeric {
  if (!decimal.isFinite()) throw new EvaluationError('A result is too large, or is not a real number.');
  return converted('A result', () => decimalValue(decimal));
}

export function compareNumbers(left: Numeric, right: Numeric): number {
  return typeof left === 'number' && typeof right === 'number' ? left - right : new Exact(left).comparedTo(right);
}

export function negate(value: Numeric): Numeric {
  if (typeof value === 'number') return 0 - value;
  return value.startsWith('-') ? value.slice(1) : `-${value}`;
}

export function absolute(value: Numeric): Numeric {
  return Number(value) < 0 ? negate(value) : value;
}

export function add(left: Numeric, right: Numeric): Numeric {
  const scale = Math.max(scaleOf(left), scaleOf(right));
  const first = scaled(left, scale);
  const second = scaled(right, scale);
  return Math.abs(first) + Math.abs(second) < SHORT ? (first + second) / scale : canonical(Exact.add(left, right));
}

export function multiply(left: Numeric, right: Numeric): Numeric {
  const leftScale = scaleOf(left);
  const rightScale = scaleOf(right);
  const product = scaled(left, leftScale) * scaled(right, rightScale);
  // Adding zero turns -0 into 0.
  return Math.abs(product) < SHORT ? product / (leftScale * rightScale) + 0 : canonical(Exact.mul(left, right));
}

export function divide(dividend: Numeric, divisor: Numeric): Numeric {
  if (divisor === 0) throw new EvaluationError('Division by zero.');
  const guess = Number(dividend) / Number(divisor) + 0;
  const isExact = scaleOf(dividend) && scaleOf(divisor) && scaleOf(guess) && multiply(guess, divisor) === dividend;
  return isExact ? guess : canonical(Rounded.div(dividend, divisor));
}

/** Has the sign of the dividend. */
export function remainder(dividend: Numeric, divisor: Numeric): Numeric {
  if (divisor === 0) throw new EvaluationError('Division by zero in MOD.');
  if (Number.isInteger(dividend) && Number.isInteger(divisor)) return ((dividend as number) % (divisor as number)) + 0;
  return canonical(Exact.mod(dividend, divisor));
}

export function power(base: Numeric, exponent: Numeric): Numeric {
  return canonical(Rounded.pow(base, exponent));
}

/** Halves go away from zero. Negative places round to tens, hundreds and so on. */
export function round(value: Numeric, places: Numeric): Numeric {
  const count = Math.max(-400, Math.min(wholePart(places), 600));
  if (scaleOf(value) <= 10 ** count) return value;
  return canonical(count < 0 ? new Exact(value).toNearest(`1e${-count}`) : new Exact(value).toDecimalPlaces(count));
}

/** Salesforce's FLOOR. */
export function towardsZero(value: Numeric): Numeric {
  return typeof value === 'number' ? Math.trunc(value) + 0 : canonical(settled(value).truncated());
}

/** Salesforce's CEILING. */
export function awayFromZero(value: Numeric): Numeric {
  if (typeof value === 'number') return value < 0 ? Math.floor(value) : Math.ceil(value);
  return canonical(settled(value).toDecimalPlaces(0, Decimal.ROUND_UP));
}

/** Drops the last digits of a quotient, as Salesforce does, so that FLOOR(1 / 3 * 3) is 1. */
function settled(value: string): Decimal {
  const decimal = new Exact(value);
  return decimal.e < 30 ? decimal.toSignificantDigits(33) : decimal;
}

/** For a count or a position, where a size past 2^53 is as good as any other that is too large. */
export function wholePart(value: Numeric): number {
  return Number(towardsZero(value));
}

export function plainDigits(value: Numeric): string {
  const text = String(value);
  return text.includes('e') ? new Exact(value).toFixed() : text;
}
