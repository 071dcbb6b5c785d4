import { FormulaError } from '../formula.ts';
import { strict } from '../signature.ts';
import {
  argumentsOf,
  type Builtin,
  type Builtins,
  expectCount,
  expectType,
  fits,
  sharedType,
  type Term,
  type Typed,
  type Use,
} from '../term.ts';
import { equalityFor } from './comparisons.ts';

/** Stops at the first condition that decides. An unknown one counts as false. */
function connective(decisive: boolean): Builtin {
  return (use) => {
    expectCount(use, 1, Infinity);
    for (const term of use.args) expectType(use, term, 'boolean');
    const conditions = use.args.map((term) => term.run);
    return {
      type: 'boolean',
      run(scope) {
        for (const condition of conditions) if ((condition(scope) === true) === decisive) return decisive;
        return !decisive;
      },
    };
  };
}

function choose(use: Use): Typed {
  const [test, yes, no] = argumentsOf(use, 3);
  expectType(use, test, 'boolean');
  return { type: sharedType(use, [yes, no]), run: (scope) => (test.run(scope) ? yes.run(scope) : no.run(scope)) };
}

function match(use: Use): Typed {
  const [subject, ...rest] = use.args;
  const otherwise = rest.pop();
  if (!subject || !otherwise || rest.length === 0 || rest.length % 2 === 1) {
    throw new FormulaError(
      'CASE takes a value, pairs of a match and its result, and a result for no match.',
      use.position,
    );
  }
  const matches = rest.filter((_, index) => index % 2 === 0);
  const results = [...rest.filter((_, index) => index % 2 === 1), otherwise];
  const equals = equalityFor(sharedType(use, [subject, ...matches]));
  return {
    type: sharedType(use, results),
    run(scope) {
      const value = subject.run(scope);
      // No match gives -1, which is the last result.
      return (results.at(matches.findIndex((term) => equals(value, term.run(scope)))) as Term).run(scope);
    },
  };
}

function expectBlankable({ name }: Use, { type, position }: Term): void {
  if (type === 'boolean')
    throw new FormulaError(`${name} does not apply to true or false: blank counts as false.`, position);
}

function isBlank(use: Use): Typed {
  const [term] = argumentsOf(use, 1);
  expectBlankable(use, term);
  return { type: 'boolean', run: (scope) => term.run(scope) === null };
}

/** In Salesforce, text is never null. */
function isNull(use: Use): Typed {
  const [{ type }] = argumentsOf(use, 1);
  return type !== 'blank' && fits(type, 'text') ? { type: 'boolean', run: () => false } : isBlank(use);
}

function blankValue(use: Use): Typed {
  const [term, substitute] = argumentsOf(use, 2);
  expectBlankable(use, term);
  return { type: sharedType(use, use.args), run: (scope) => term.run(scope) ?? substitute.run(scope) };
}

function isNew(use: Use): Typed {
  expectCount(use, 0);
  return { type: 'boolean', run: (scope) => scope.isNew };
}

export const LOGIC: Builtins = {
  AND: connective(false),
  OR: connective(true),
  NOT: strict(['boolean'], 'boolean', (condition) => !condition),
  IF: choose,
  CASE: match,
  ISBLANK: isBlank,
  ISNULL: isNull,
  BLANKVALUE: blankValue,
  ISNEW: isNew,
};
