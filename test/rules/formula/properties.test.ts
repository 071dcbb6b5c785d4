import { Decimal } from 'decimal.js';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { FIELD_TYPE_NAMES, readValue } from '../../../src/model/field-types.ts';
import { decimalValue, readNumber } from '../../../src/model/numbers.ts';
import type { Value } from '../../../src/model/values.ts';
import { compileFormula } from '../../../src/rules/formula/compile.ts';
import { EvaluationError, type Formula, FormulaError } from '../../../src/rules/formula/formula.ts';
import { deal, FIELDS, scopeOf } from './deal.ts';

const seed = 20270102;

const number = fc
  .tuple(fc.bigInt(-(10n ** 18n), 10n ** 18n), fc.nat(18), fc.nat(9))
  .map(([digits, dropped, places]) => readNumber(`${digits / 10n ** BigInt(dropped)}e-${places}`));
const moment = fc
  .date({ min: new Date('0001-01-01'), max: new Date('9999-12-31'), noInvalidDate: true })
  .map((date) => date.toISOString());
const text = fc.string({ unit: fc.constantFrom('a', 'ß', ' ', ';', '1', '.', '🚀'), minLength: 1 });
const record = fc.record(
  {
    Name: text,
    Amount: number,
    IsWon: fc.boolean(),
    Created: moment,
    CloseDate: moment.map((time) => time.slice(0, 10)),
  },
  { requiredKeys: [] },
);

/** Well-typed formulas. N, T, B, D and M stand for a number, text, a boolean, a date and a moment. */
const SHAPES = {
  N: 'N+N|N-N|N*N|N/N|N^N|-N|ABS(N)|ROUND(N,N)|FLOOR(N)|CEILING(N)|MOD(N,N)|MIN(N,N)|MAX(N,N)|LEN(T)|VALUE(T)|FIND(T,T,N)|D-D|M-M|YEAR(D)|CASE(T,T,N,N)',
  T: 'T&T|TEXT(N)|TEXT(M)|LEFT(T,N)|RIGHT(T,N)|MID(T,N,N)|TRIM(T)|UPPER(T)|SUBSTITUTE(T,T,T)|BLANKVALUE(T,T)|IF(B,T,T)',
  B: 'B&&B|OR(B,B)|!B|N=N|N<N|T<>T|M>=M|ISBLANK(D)|CONTAINS(T,T)|BEGINS(T,T)|INCLUDES(T,T)',
  D: 'D+N|D-N|DATE(N,N,N)|DATEVALUE(M)|DATEVALUE(T)',
  M: 'M+N|M-N',
};
const LEAVES = {
  N: fc.oneof(
    fc.constant('Amount'),
    fc.nat(12).map(String),
    number.map((value) => new Decimal(value).toFixed()),
  ),
  T: fc.constantFrom('Name', '""', '"a"', '"2027-01-31"'),
  B: fc.constantFrom('IsWon', 'TRUE', 'NULL'),
  D: fc.constantFrom('CloseDate', 'TODAY()'),
  M: fc.constantFrom('Created', 'NOW()'),
};
const SLOT = /\b([NTBDM])\b/;
const formulas = fc.letrec((tie) => {
  const fill = (shape) =>
    fc
      .tuple(
        ...shape
          .split(SLOT)
          .map((part, index) => (index % 2 ? tie(part).map((inner) => `(${inner})`) : fc.constant(part))),
      )
      .map((parts) => parts.join(''));
  const anyOf = (type) =>
    fc.oneof({ maxDepth: 3, depthIdentifier: 'formula' }, LEAVES[type], ...SHAPES[type].split('|').map(fill));
  return Object.fromEntries(Object.keys(SHAPES).map((type) => [type, anyOf(type)]));
});

function expectCanonicalOrNoValue(formula, type, fields) {
  let value: Value;
  try {
    value = formula.evaluate(scopeOf(fields));
  } catch (error) {
    return expect(error).toBeInstanceOf(EvaluationError);
  }
  expect(value).toBe(readValue(type, value));
  if (type === 'boolean') expect(value).not.toBeNull();
}

it.each(Object.entries({ N: 'number', T: 'text', B: 'boolean', D: 'date', M: 'datetime' }))(
  'gives a canonical value or an EvaluationError for any well-typed formula (%s, %s)',
  (letter, type) => {
    const holds = (source, fields) => void expectCanonicalOrNoValue(compileFormula(source, deal, type), type, fields);
    fc.assert(fc.property(formulas[letter], record, holds), { seed, numRuns: 500 });
  },
);

it('compiles any text or says where it is wrong', () => {
  const word = fc.constantFrom(
    ...'()(),,+-*/^&=<>!"\'\\ 1.',
    ...Object.keys(FIELDS),
    'NULL',
    'NOT',
    'IF(',
    'CASE(',
    'MIN(',
    '/*',
  );
  const source = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.string({ unit: word, maxLength: 6 }),
    fc.string({ unit: word }),
  );
  const holds = (source, type, fields) => {
    let formula: Formula;
    try {
      formula = compileFormula(source, deal, type);
    } catch (error) {
      expect(error).toBeInstanceOf(FormulaError);
      expect(error.position).toBeLessThanOrEqual(source.length);
      return;
    }
    expectCanonicalOrNoValue(formula, type, fields);
  };
  fc.assert(fc.property(source, fc.constantFrom(...FIELD_TYPE_NAMES), record, holds), { seed, numRuns: 5000 });
});

const Wide = Decimal.clone({ precision: 200 });

it.each([
  ['Amount + Quantity', (a, b) => Wide.add(a, b)],
  ['Amount - Quantity', (a, b) => Wide.sub(a, b)],
  ['Amount * Quantity', (a, b) => Wide.mul(a, b)],
  ['Amount / Quantity', (a, b) => Wide.div(a, b).toSignificantDigits(39)],
  ['Amount * Quantity / Quantity', (a) => new Wide(a)],
  ['MOD(Amount, Quantity)', (a, b) => Wide.mod(a, b)],
  ['ROUND(Amount, 2)', (a) => new Wide(a).toDecimalPlaces(2)],
  ['MAX(Amount, Quantity)', (a, b) => Wide.max(a, b)],
])('works out %s as decimal arithmetic does', (source, expected) => {
  const formula = compileFormula(source, deal, 'number');
  const holds = (Amount, Quantity) =>
    void expect(formula.evaluate(scopeOf({ Amount, Quantity }))).toBe(decimalValue(expected(Amount, Quantity)));
  fc.assert(
    fc.property(
      number,
      number.filter((value) => value !== 0),
      holds,
    ),
    { seed, numRuns: 2000 },
  );
});
