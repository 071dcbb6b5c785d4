import { expect, it } from 'vitest';
import { compileFormula } from '../../../src/rules/formula/compile.ts';
import { FormulaError } from '../../../src/rules/formula/formula.ts';
import { deal, evaluate } from './deal.ts';

function mistakeIn(source, channel = deal) {
  try {
    compileFormula(source, channel, 'boolean');
  } catch (error) {
    if (error instanceof FormulaError) return error;
    throw error;
  }
  throw new Error(`${source} was accepted`);
}

// ▶ marks where the mistake must be reported.
it.each([
  ['▶', 'Expected a value, but the formula ends'],
  ['Amount >▶ ', 'Expected a value'],
  ['(Amount > 1▶', 'Expected an operator or )'],
  ['Amount > 1▶,000', 'Expected an operator, but found ","'],
  ['AND(IsWon ▶IsWon)', 'Expected a comma or )'],
  ['IsWon ▶AND Amount > 1', 'Write a && b, or AND(a, b)'],
  ['IsWon ▶| IsWon', 'Write ||'],
  ['Stage = ▶“Closed Won”', 'typographic quote'],
  ['Stage = ▶"Closed Won', 'no closing "'],
  ['Stage = "a▶\\d"', '\\d is not an escape'],
  ['IsWon ▶/* why', 'no closing */'],
  ['▶{!IsWon}', 'without {! and }'],
  ['IsWon▶\u200b', 'U+200B'],
  ['2 * 3 ▶^ 2 = 18', 'Add parentheses'],
  ['-2 ▶^ 2 = 4', 'Add parentheses'],
  ['IsWon &&\n  ▶Amont > 1', 'Deal has no field Amont. Did you mean Amount?'],
  ['▶Account.Name = "x"', 'reads only the fields of Deal'],
  ['▶$User.Id = Id', 'no global variables'],
  ['CloseDate > ▶TODAY', 'Write TODAY()'],
  ['IsWon && ▶regex(Name, "a")', 'REGEX is not supported'],
  ['▶constructor()', 'CONSTRUCTOR is not supported'],
  ['Amount = ▶"1"', '= needs a number here, not text. VALUE() converts it.'],
  ['CloseDate > ▶NOW()', 'DATEVALUE() converts it'],
  ['Name & ▶Amount = "x"', 'TEXT() converts it'],
  ['▶IsWon > FALSE', '> needs a number or'],
  ['IF(IsWon, TRUE, ▶1)', 'IF needs true or false here'],
  ['AND(IsWon, ▶Name)', 'AND needs true or false here'],
  ['ISBLANK(▶IsWon)', 'blank counts as false'],
  ['▶LEFT(Name) = "x"', 'LEFT takes 2 arguments, not 1'],
  ['▶FIND(Name) = 1', 'FIND takes 2 or 3 arguments'],
  ['▶CASE(Stage, "a", TRUE)', 'a result for no match'],
  ['ISCHANGED(▶"Stage")', 'needs the name of a field'],
  ['▶Amount + 1', 'must give true or false, not a number'],
  [`1 < ▶${'9'.repeat(301)}`, 'more than 300 digits'],
])('points at the mistake in %s', (marked, message) => {
  const mistake = mistakeIn(marked.replace('▶', ''));
  expect(mistake.message).toContain(message);
  expect(mistake.position).toBe(marked.indexOf('▶'));
});

it('refuses history on an event type', () => {
  expect(mistakeIn('ISCHANGED(Stage)', { ...deal, kind: 'event' }).message).toContain('is an event type');
});

it.each([
  ['parentheses', `${'('.repeat(4000)}TRUE${')'.repeat(4000)}`, 'levels deep'],
  ['prefixes', `${'!'.repeat(9000)}TRUE`, 'levels deep'],
  ['calls', `${'NOT('.repeat(1500)}TRUE${')'.repeat(1500)}`, 'levels deep'],
  ['sums', `${'1+'.repeat(4000)}1 > 0`, 'levels deep'],
  ['characters', `TRUE${' '.repeat(10_000)}`, 'longer than 10000'],
])('refuses too many %s', (_, source, message) => expect(mistakeIn(source).message).toContain(message));

it('takes a long list of alternatives', () => {
  const source = Array.from({ length: 600 }, (_, index) => `Amount=${index}`).join('||');
  expect(evaluate(source, 'boolean', { Amount: 599 })).toBe(true);
});
