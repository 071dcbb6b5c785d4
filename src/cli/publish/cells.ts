import type { Field } from '../../model/channel.ts';
import { InvalidValue, shown } from '../../model/values.ts';
import type { ReadOptions } from './row.ts';

/** How Excel saves a number of 12 digits or more: the first six digits, and no others. */
const SHORTENED = /^-?\d([.,]\d{1,5})?E\+[1-9]\d$/;
const PLAIN_NUMBER = /^-?\d+(\.\d+)?$/;
const GROUPED = {
  point: /^[+-]?[1-9]\d{0,2}([,'’\s]\d{3})+(\.\d+)?$/,
  comma: /^[+-]?[1-9]\d{0,2}([.'’\s]\d{3})+(,\d+)?$/,
};
const LOCAL_DATE = /^(\d\d?)[/.-](\d\d?)[/.-](\d{4})(?!\d)/;
/** The spellings that Data Loader takes. */
const BOOLEANS = new Map([
  ...['true', 'yes', 'y', 'on', '1'].map((word) => [word, true] as const),
  ...['false', 'no', 'n', 'off', '0'].map((word) => [word, false] as const),
]);

/** Respells a CSV cell as the publish call takes it. Where a spelling has two meanings, it asks for an option. */
export function cellReader(
  { name, type }: Field,
  delimiter: string,
  { decimal, dates }: ReadOptions,
): (cell: string) => string | number | boolean {
  const refusal = (cell: string, reason: string): InvalidValue =>
    new InvalidValue(`${name} is ${shown(cell)}${reason}`);

  const pointIsDecimal = decimal ? decimal === 'point' : delimiter !== ';';
  const readNumber = (cell: string): string | number => {
    // A double holds 15 digits exactly, and is checked far faster than text.
    if (cell.length <= 15 && pointIsDecimal && PLAIN_NUMBER.test(cell)) return Number(cell);
    if (decimal) {
      const digits = GROUPED[decimal].test(cell)
        ? cell.replace(decimal === 'point' ? /[,'’\s]/g : /[.'’\s]/g, '')
        : cell;
      if (decimal === 'comma' && digits.includes('.')) throw refusal(cell, ', which does not fit --decimal comma.');
      return decimal === 'comma' ? digits.replace(',', '.') : digits;
    }
    // Where Excel does not separate cells with commas, 1.234 may well be a thousand and more.
    if (/^[+-]?[\d.,]*\d[,'’\s]\d[\d.,'’\s]*$/.test(cell) || (!pointIsDecimal && GROUPED.comma.test(cell))) {
      throw refusal(cell, '. Say how numbers are written: --decimal point (1,234.5) or --decimal comma (1.234,5).');
    }
    return cell;
  };

  const readDate = (cell: string): string => {
    const match = LOCAL_DATE.exec(cell);
    if (!match) return cell;
    if (!dates) throw refusal(cell, '. Say whether the day or the month is first: --dates dmy or --dates mdy.');
    const [date, first = '', second = '', year] = match;
    const [day, month] = dates === 'dmy' ? [first, second] : [second, first];
    return `${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}${cell.slice(date.length)}`;
  };

  return (cell) => {
    if (cell.length < 14 && SHORTENED.test(cell)) {
      throw refusal(
        cell,
        ', a long number whose digits a spreadsheet dropped. Export it again, with the column as text.',
      );
    }
    if (type === 'text') return cell;
    const trimmed = cell.trim();
    if (type === 'number' || type === 'integer') return readNumber(trimmed);
    if (type === 'date' || type === 'datetime') return readDate(trimmed);
    return type === 'boolean' ? (BOOLEANS.get(trimmed.toLowerCase()) ?? trimmed) : trimmed;
  };
}
