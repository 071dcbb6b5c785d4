import {
  absolute,
  add,
  awayFromZero,
  compareNumbers,
  divide,
  multiply,
  type Numeric,
  negate,
  power,
  remainder,
  round,
  towardsZero,
} from '../arithmetic.ts';
import { daysBetween, shiftDate, shiftDateTime } from '../calendar.ts';
import { strict } from '../signature.ts';
import {
  argumentsOf,
  type Builtin,
  type Builtins,
  expectCount,
  expectType,
  fits,
  type Typed,
  type Use,
} from '../term.ts';
import { concatenate } from './text.ts';

const SHIFTS = { date: shiftDate, datetime: shiftDateTime };

const unary = (apply: (value: Numeric) => Numeric): Builtin => strict(['number'], 'number', apply);
const binary = (apply: (left: Numeric, right: Numeric) => Numeric): Builtin =>
  strict(['number', 'number'], 'number', apply);

function plus(use: Use): Typed {
  if (use.args.length === 1) return unary((value) => value)(use);
  const [{ type: left }, { type: right }] = argumentsOf(use, 2);
  if (left === 'date' || left === 'datetime') return strict([left, 'number'], left, SHIFTS[left])(use);
  if (right === 'date' || right === 'datetime') {
    return strict(['number', right], right, (days, start) => SHIFTS[right](start, days))(use);
  }
  return fits(left === 'blank' ? right : left, 'number') ? binary(add)(use) : concatenate(use);
}

function minus(use: Use): Typed {
  if (use.args.length === 1) return unary(negate)(use);
  const [{ type }, right] = argumentsOf(use, 2);
  if (type !== 'date' && type !== 'datetime') return binary((from, amount) => add(from, negate(amount)))(use);
  expectType(use, right, type, 'number');
  if (right.type === type) return strict([type, type], 'number', daysBetween)(use);
  return strict([type, 'number'], type, (start, days) => SHIFTS[type](start, negate(days)))(use);
}

function extreme(direction: 1 | -1): Builtin {
  const better = (best: Numeric | null, next: Numeric | null): Numeric | null => {
    if (best === null || next === null) return null;
    return compareNumbers(next, best) * direction > 0 ? next : best;
  };
  return (use) => {
    expectCount(use, 1, Infinity);
    for (const term of use.args) expectType(use, term, 'number');
    return { type: 'number', run: (scope) => use.args.map((term) => term.run(scope) as Numeric | null).reduce(better) };
  };
}

export const MATH: Builtins = {
  '+': plus,
  '-': minus,
  '*': binary(multiply),
  '/': binary(divide),
  '^': binary(power),
  ABS: unary(absolute),
  ROUND: binary(round),
  FLOOR: unary(towardsZero),
  CEILING: unary(awayFromZero),
  MOD: binary(remainder),
  MIN: extreme(-1),
  MAX: extreme(1),
};
