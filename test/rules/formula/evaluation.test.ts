import { describe, expect, it } from 'vitest';
import { compileFormula } from '../../../src/rules/formula/compile.ts';
import { EvaluationError } from '../../../src/rules/formula/formula.ts';
import { deal, evaluate, scopeOf } from './deal.ts';

const record = {
  Id: 'd-1',
  Name: 'Acme 🚀 Ltd',
  Stage: 'Closed Won',
  Amount: 1234.56,
  Quantity: '9007199254740993',
  IsWon: true,
  CloseDate: '2028-02-28',
  Created: '2027-03-31T11:30:00.2501Z',
  OwnerId: '005D0000001aBcDIAU',
};

describe('a full record', () => {
  it.each([
    'stage = "Closed Won" && ID == \'d-1\'',
    'Stage != "closed won" /* case matters */',
    'FALSE && FALSE || TRUE',
    'NOT(1 > 2) && !false && not ISNEW()',
    '0.1 + 0.2 = 0.3',
    'Quantity > 9007199254740992',
    'CloseDate > TODAY() && Created < NOW()',
    'Created > NOW() - 0.5',
    '"a" < "b"',
    'OwnerId = "005D0000001aBcD" && OwnerId <> "005D0000001abcd"',
    'ISPICKVAL(Stage, "Closed Won")',
    'INCLUDES("Red; Dark Blue", "Dark Blue") && !INCLUDES("Red;Dark Blue", "Blue")',
    'CONTAINS(Name, "Ltd") && BEGINS(Name, "Acme") && !BEGINS(Name, "Ltd")',
    'Amount <> NULL',
  ])('meets %s', (source) => expect(evaluate(source, 'boolean', record)).toBe(true));

  it.each([
    ['1 + 2 * 3 - 4 / 8', 6.5],
    ['Amount * 1.19', 1469.1264],
    ['Quantity + 1', '9007199254740994'],
    ['Quantity - 9007199254740992', 1],
    ['2 / 3', `0.${'6'.repeat(38)}7`],
    ['2 ^ 64', '18446744073709551616'],
    ['3 * (2 ^ -1) + .5', 2],
    ['-Amount * 0', 0],
    ['ABS(-Quantity)', '9007199254740993'],
    ['ROUND(1.005, 2)', 1.01],
    ['ROUND(-2.5, 0)', -3],
    ['ROUND(1250, -2)', 1300],
    ['FLOOR(-2.5)', -2],
    ['CEILING(-2.5)', -3],
    ['CEILING(2.1)', 3],
    ['FLOOR(1 / 3 * 3)', 1],
    ['MOD(-7, 3)', -1],
    ['MOD(5.5, 0.2)', 0.1],
    ['MIN(3, Quantity, -1.5)', -1.5],
    ['MAX(3, Quantity)', '9007199254740993'],
    ['VALUE(" 1.50 ")', 1.5],
    ['LEN(Name)', 10],
    ['FIND("Ltd", Name)', 8],
    ['FIND("o", Stage, 4)', 9],
    ['FIND("x", Stage)', 0],
    ['CloseDate - DATE(2028, 1, 1)', 58],
    ['NOW() - Created', 0.5],
    ['YEAR(CloseDate) * 10000 + MONTH(CloseDate) * 100 + DAY(CloseDate)', 20280228],
    ['CASE(Stage, "Open", 1, "Closed Won", 2, 3)', 2],
    ['CASE(Amount, 1, 1, 0)', 0],
  ])('gives %s as %s', (source, value) => expect(evaluate(source, 'number', record)).toBe(value));

  it.each([
    ['text', 'Stage & ": " + TEXT(Amount)', 'Closed Won: 1234.56'],
    ['text', 'TEXT(0.00000001)', '0.00000001'],
    ['text', 'TEXT(Created) & TEXT(CloseDate)', '2027-03-31 11:30:00Z2028-02-28'],
    ['text', 'LEFT(Name, 6) & RIGHT(Name, 5) & MID(Name, 6, 1)', 'Acme 🚀🚀 Ltd🚀'],
    ['text', 'MID(Stage, 0, 2) & RIGHT(Stage, 0) & LEFT(Stage, -1) & RIGHT("ab", 9)', 'Clab'],
    ['text', 'UPPER(TRIM("  é ")) & LOWER("É")', 'Éé'],
    ['text', 'SUBSTITUTE("a.b.c", ".", "$&")', 'a$&b$&c'],
    ['text', String.raw`"\"\\\n" & '\'/* kept */'`, '"\\\n\'/* kept */'],
    ['id', 'IF(IsWon, Id, NULL)', 'd-1'],
    ['integer', 'Quantity * 2', '18014398509481986'],
    ['date', 'CloseDate + 1.9', '2028-02-29'],
    ['date', '2 + CloseDate - 1', '2028-02-29'],
    ['date', 'TODAY()', '2027-03-31'],
    ['date', 'DATEVALUE(NOW() + 1 / 24)', '2027-04-01'],
    ['date', 'DATEVALUE(TEXT(Created))', '2027-03-31'],
    ['datetime', 'Created - 1 / 1440', '2027-03-31T11:29:00.2501Z'],
  ])('gives the %s %s', (type, source, value) => expect(evaluate(source, type, record)).toBe(value));
});

describe('blanks', () => {
  it.each([
    ['Name = ""', true],
    ['Name = Stage', true],
    ['Name <> "x"', true],
    ['ISBLANK(Name) && ISBLANK(Amount) && ISNULL(CloseDate)', true],
    ['ISNULL(Name)', false],
    ['ISBLANK(" ")', false],
    ['ISBLANK(TRIM(" "))', true],
    ['Amount = 0', false],
    ['Amount <> 0', false],
    ['Amount = Quantity', false],
    ['Amount = NULL', true],
    ['NOT(Amount > 0)', false],
    ['NOT(AND(Amount > 0, TRUE))', true],
    ['IF(Amount > 0, FALSE, TRUE)', true],
    ['NOT(IsWon) && IsWon = FALSE', true],
    ['CONTAINS("abc", Name)', true],
    ['CONTAINS(Name, "a") || NOT(CONTAINS(Name, "a"))', false],
    ['ISPICKVAL(Stage, "")', true],
    ['NOT(INCLUDES(Stage, "a"))', true],
    ['NULL', false],
  ])('make %s %s', (source, value) => expect(evaluate(source, 'boolean')).toBe(value));

  it.each([
    ['number', 'Amount + 1', null],
    ['number', 'MAX(Amount, 1)', null],
    ['number', '1 / Amount', null],
    ['number', 'BLANKVALUE(Amount, 0) + 1', 1],
    ['number', 'LEN(Name) + FIND("a", Name)', 0],
    ['number', 'CASE(Name, "", 1, 2)', 1],
    ['number', 'CASE(Amount, Quantity, 1, 2)', 2],
    ['date', 'CloseDate + 1', null],
    ['text', 'Name & "x"', 'x'],
    ['text', 'Name & TEXT(Amount)', null],
  ])('make the %s %s %s', (type, source, value) => expect(evaluate(source, type)).toBe(value));
});

it.each([
  ['number', '1 / 0', 'Division by zero'],
  ['number', 'MOD(1, 0)', 'Division by zero'],
  ['number', '(-1) ^ 0.5', 'not a real number'],
  ['number', '10 ^ 999999', 'more than 300 digits'],
  ['number', 'VALUE("1,000")', 'VALUE must be a number such as 1234.5, not "1,000"'],
  ['integer', '1 / 2', 'must be a whole number'],
  ['integer', '2 ^ 63', 'does not fit in 64 bits'],
  ['date', 'DATE(2027, 2, 29)', 'not a day in the calendar'],
  ['date', 'DATEVALUE("1/2/2027")', 'must be a date such as'],
  ['date', 'TODAY() + 99999999999', 'outside the years'],
  ['text', `${'SUBSTITUTE('.repeat(9)}"a"${', "a", "aaaaaaaaaa")'.repeat(9)}`, 'longer than 1048576'],
])('has no %s for %s', (type, source, message) => {
  expect(() => evaluate(source, type)).toThrow(EvaluationError);
  expect(() => evaluate(source, type)).toThrow(message);
});

it('converts or refuses a value stored before its field changed type', () => {
  expect(evaluate('Amount + LEN(Name)', 'number', { Amount: '1.50', Name: 123 })).toBe(4.5);
  expect(() => evaluate('Amount > 1', 'boolean', { Amount: 'many' })).toThrow('The stored value of Amount must be');
});

it.each([
  ['IsWon && Amount > 1', ['IsWon']],
  ['OR(!IsWon, Amount > 1)', ['IsWon']],
  ['IF(IsWon, Name, Stage) = "x"', ['IsWon', 'Stage']],
  ['CASE(1, 2, Name, 1, Stage, Amount, Name, OwnerId) = "x"', ['Stage']],
  ['BLANKVALUE(1, Amount) = 1', []],
])('reads only the fields that decide %s', (source, expected) => {
  const read = [];
  const field = (name) => {
    read.push(name);
    return null;
  };
  compileFormula(source, deal, 'boolean').evaluate({ ...scopeOf(), field });
  expect(read).toEqual(expected);
});

it('sees prior values, and lists what it uses by declared name', () => {
  const formula = compileFormula('ISCHANGED(stage) && PRIORVALUE(AMOUNT) < amount', deal, 'boolean');
  expect(formula).toMatchObject({ fields: ['Amount'], historyFields: ['Stage', 'Amount'], usesHistory: true });
  expect(formula.evaluate(scopeOf(record, { Stage: 'Open', Amount: 1 }))).toBe(true);
  expect(formula.evaluate(scopeOf(record, { ...record, Amount: 1 }))).toBe(false);
  expect(compileFormula('ISNEW()', deal, 'boolean').usesHistory).toBe(true);
  expect(compileFormula('IsWon', deal, 'boolean').usesHistory).toBe(false);
});
