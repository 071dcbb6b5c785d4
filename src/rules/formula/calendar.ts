import { DAY, SECOND } from '../../model/duration.ts';
import { divide, type Numeric, wholePart } from './arithmetic.ts';
import { EvaluationError } from './formula.ts';

const EARLIEST = Date.parse('0001-01-01');
const END = Date.parse('9999-12-31') + DAY;

export function isoTime(time: number): string {
  if (!(time >= EARLIEST && time < END)) throw new EvaluationError('A date is outside the years 1 to 9999.');
  return new Date(time).toISOString();
}

export function dateOf(datetime: string): string {
  return datetime.slice(0, 10);
}

/** Any fraction of a day is dropped. */
export function shiftDate(date: string, days: Numeric): string {
  return dateOf(isoTime(Date.parse(date) + wholePart(days) * DAY));
}

/** Moves by whole seconds, so that 1 / 24 is exactly an hour. The fraction of a second stays as it was. */
export function shiftDateTime(datetime: string, days: Numeric): string {
  const seconds = Math.round((Number(days) * DAY) / SECOND);
  return isoTime(Date.parse(datetime) + seconds * SECOND).slice(0, 19) + datetime.slice(19);
}

export function daysBetween(later: string, earlier: string): Numeric {
  return divide(Date.parse(later) - Date.parse(earlier), DAY);
}
