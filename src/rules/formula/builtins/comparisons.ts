import { withChecksum } from '../../../model/salesforce-id.ts';
import type { Value } from '../../../model/values.ts';
import { compareNumbers, type Numeric } from '../arithmetic.ts';
import type { FormulaType } from '../expression.ts';
import { argumentsOf, type Builtin, type Builtins, expectType, sharedType } from '../term.ts';

type Equality = (left: Value, right: Value) => boolean | null;

// A formula in Salesforce sees 15-character IDs, so its literals have that form, while its APIs send 18.
const longId = (id: Value): Value => (typeof id === 'string' && id.length === 15 ? withChecksum(id) : id);

/** Blank text equals blank text. A blank number or date is unknown, and so is any comparison with it. */
export function equalityFor(type: FormulaType): Equality {
  if (type === 'id') return (left, right) => left === right || longId(left) === longId(right);
  if (type === 'text') return (left, right) => left === right;
  return (left, right) => (left === null || right === null ? null : left === right);
}

function equality(wanted: boolean): Builtin {
  return (use) => {
    const [{ run: left }, { run: right }] = argumentsOf(use, 2);
    const type = sharedType(use, use.args);
    const equals = equalityFor(use.args.some((term) => term.type === 'blank') ? 'text' : type);
    return {
      type: 'boolean',
      run(scope) {
        const result = equals(left(scope), right(scope));
        return result === null ? null : result === wanted;
      },
    };
  };
}

const compareText = (left: Numeric, right: Numeric): number => (left < right ? -1 : Number(left > right));

// Fractions of a second differ in length, so the final Z must not take part.
const compareTimes = (left: Numeric, right: Numeric): number =>
  compareText(String(left).slice(0, -1), String(right).slice(0, -1));

function ordering(holds: (order: number) => boolean): Builtin {
  return (use) => {
    const [left, right] = argumentsOf(use, 2);
    for (const term of use.args) expectType(use, term, 'number', 'date', 'datetime', 'text');
    const type = sharedType(use, use.args);
    const compare = type === 'number' ? compareNumbers : type === 'datetime' ? compareTimes : compareText;
    return {
      type: 'boolean',
      run(scope) {
        const first = left.run(scope) as Numeric | null;
        const second = right.run(scope) as Numeric | null;
        return first === null || second === null ? null : holds(compare(first, second));
      },
    };
  };
}

export const COMPARISONS: Builtins = {
  '=': equality(true),
  '<>': equality(false),
  '<': ordering((order) => order < 0),
  '<=': ordering((order) => order <= 0),
  '>': ordering((order) => order > 0),
  '>=': ordering((order) => order >= 0),
};
