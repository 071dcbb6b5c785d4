import { InvalidValue, shown } from './values.ts';

const DATE = /^\d{4}-\d\d-\d\d$/;
const DATETIME =
  /^(\d{4}-\d\d-\d\d)[T ]([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:\.(\d{1,9}))?)? ?(Z|[+-]\d\d(?::?\d\d)?)?$/i;

const DAYS_IN_MONTH = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

/** XML Schema has no year zero. */
function isRealDay(date: string): boolean {
  const year = Number(date.slice(0, 4));
  const month = Number(date.slice(5, 7));
  const day = Number(date.slice(8));
  const leapDay = month === 2 && year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
  return year > 0 && day > 0 && day <= (DAYS_IN_MONTH[month - 1] ?? 0) + Number(leapDay);
}

export function readDate(input: unknown): string {
  if (typeof input !== 'string' || !DATE.test(input)) {
    throw new InvalidValue(`must be a date such as 2027-01-31, not ${shown(input)}`);
  }
  if (!isRealDay(input)) throw new InvalidValue(`is not a day in the calendar: ${shown(input)}`);
  return input;
}

/** Gives UTC with milliseconds, and any finer digits that are not zero. */
export function readDateTime(input: unknown): string {
  const match = typeof input === 'string' ? DATETIME.exec(input) : null;
  if (!match) throw new InvalidValue(`must be a date and time such as 2027-01-31T09:30:00Z, not ${shown(input)}`);
  const [, date, hour, minute, second = '00', fraction = '', zone] = match;
  if (!zone) throw new InvalidValue(`has no time zone: add Z or an offset such as +01:00 to ${shown(input)}`);

  const local = `${readDate(date)}T${hour}:${minute}:${second}`;
  const utc =
    zone.length === 1 ? local : shifted(local, `${zone.slice(0, 3)}:${zone.length === 3 ? '00' : zone.slice(-2)}`);
  if (!utc) throw new InvalidValue(`has an offset or a year out of range: ${shown(input)}`);
  return `${utc}.${fraction.length === 3 ? fraction : fraction.replace(/0+$/, '').padEnd(3, '0')}Z`;
}

function shifted(local: string, offset: string): string | undefined {
  const moment = new Date(local + offset);
  const year = moment.getUTCFullYear();
  return year >= 1 && year <= 9999 ? moment.toISOString().slice(0, 19) : undefined;
}
