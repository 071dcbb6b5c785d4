import { InvalidValue, shown } from './values.ts';

const DATE = /^\d{4}-\d\d-\d\d$/;
const DATETIME =
  /^(\d{4}-\d\d-\d\d)[T ]([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:\.(\d{1,9}))?)? ?(Z|[+-]\d\d(?::?\d\d)?)?$/i;

function isRealDay(date: string): boolean {
  const time = Date.parse(date);
  // Date.parse turns 30 February into March, and XML Schema has no year zero.
  return new Date(time).getUTCDate() === Number(date.slice(8)) && !date.startsWith('0000');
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

  const offset = zone.length === 1 ? 'Z' : `${zone.slice(0, 3)}:${zone.length === 3 ? '00' : zone.slice(-2)}`;
  const moment = new Date(`${readDate(date)}T${hour}:${minute}:${second}${offset}`);
  const year = moment.getUTCFullYear();
  if (!(year >= 1 && year <= 9999)) throw new InvalidValue(`has an offset or a year out of range: ${shown(input)}`);
  return `${moment.toISOString().slice(0, 20)}${fraction.replace(/0+$/, '').padEnd(3, '0')}Z`;
}
