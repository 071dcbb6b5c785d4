import { readDate } from '../../../model/dates.ts';
import { type Numeric, wholePart } from '../arithmetic.ts';
import { dateOf, isoTime } from '../calendar.ts';
import { strict } from '../signature.ts';
import {
  argumentsOf,
  type Builtin,
  type Builtins,
  converted,
  expectCount,
  expectType,
  type Typed,
  type Use,
} from '../term.ts';

const TIME_OF_DAY = /(?<=^\d{4}-\d\d-\d\d)[T ]\d\d:\d\d.*$/;

function clock(type: 'date' | 'datetime', length: number): Builtin {
  return (use) => {
    expectCount(use, 0);
    return { type, run: (scope) => isoTime(scope.now).slice(0, length) };
  };
}

function date(year: Numeric, month: Numeric, day: Numeric): string {
  const digits = (part: Numeric, size: number): string => String(wholePart(part)).padStart(size, '0');
  return converted('The result of DATE', () => readDate(`${digits(year, 4)}-${digits(month, 2)}-${digits(day, 2)}`));
}

function dateValue(use: Use): Typed {
  const [term] = argumentsOf(use, 1);
  expectType(use, term, 'datetime', 'date', 'text');
  if (term.type === 'date' || term.type === 'datetime') return strict([term.type], 'date', dateOf)(use);
  return strict(['text'], 'date', (text) =>
    converted('The text in DATEVALUE', () => readDate(text.trim().replace(TIME_OF_DAY, ''))),
  )(use);
}

function part(start: number, end: number): Builtin {
  return strict(['date'], 'number', (day) => Number(day.slice(start, end)));
}

export const DATES: Builtins = {
  TODAY: clock('date', 10),
  NOW: clock('datetime', 24),
  DATE: strict(['number', 'number', 'number'], 'date', date),
  DATEVALUE: dateValue,
  YEAR: part(0, 4),
  MONTH: part(5, 7),
  DAY: part(8, 10),
};
