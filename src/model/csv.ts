import { stringify } from 'csv-stringify/sync';
import type { Value } from './values.ts';

/** What a spreadsheet would run as a formula, or turn into a number, a date, a time or a truth value. */
const NOT_LEFT_AS_TEXT =
  /^\s*(?:[=+\-@＝＋－＠'#]|[(.$€£]?\d|(?:true|false)\s*$|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ ./-]?\d)|^[\t\r]/i;

/** Without this at the start of a file, Excel does not read it as UTF-8. */
export const CSV_START = '\uFEFF';

/** Lines of CSV in which text stays text in a spreadsheet: where it would not, it follows an apostrophe. */
export function csvLines(rows: readonly (readonly (Value | Date)[])[]): string {
  return stringify(rows as unknown[][], {
    record_delimiter: 'windows',
    quoted_string: true,
    cast: {
      string: (text) => (NOT_LEFT_AS_TEXT.test(text) ? `'${text}` : text),
      boolean: String,
      date: (date) => date.toISOString(),
    },
  });
}
