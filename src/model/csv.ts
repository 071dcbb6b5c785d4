import { stringify } from 'csv-stringify/sync';
import type { Value } from './values.ts';

/** An apostrophe is here so that one at the start of a value can be told from one that was added. */
const FORMULA = /^\s*[=+\-@＝＋－＠'#]|^[\t\r]/;
/** The words that a spreadsheet takes as part of a date or a time. */
const WORDS = /(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*|[ap]m/gi;
const DIGITS_AND_SIGNS = /^[\d\s.,:/%()$€£e+-]*$/i;

function wouldBeConverted(text: string): boolean {
  if (/^\s*(true|false)\s*$/i.test(text)) return true;
  return /\d/.test(text) && DIGITS_AND_SIGNS.test(text.replace(WORDS, ''));
}

/** Without this at the start of a file, Excel does not read it as UTF-8. */
export const CSV_START = '\uFEFF';

/** Lines of CSV in which text stays text in a spreadsheet: where it would not, it follows an apostrophe. */
export function csvLines(rows: readonly (readonly (Value | Date)[])[]): string {
  return stringify(rows as unknown[][], {
    record_delimiter: 'windows',
    quoted_string: true,
    cast: {
      string: (text) => (FORMULA.test(text) || wouldBeConverted(text) ? `'${text}` : text),
      boolean: String,
      date: (date) => date.toISOString(),
    },
  });
}
