import { finished } from 'node:stream/promises';
import { CsvError, parse } from 'csv-parse';
import type { Channel } from '../../model/channel.ts';
import { csvEventReader } from './csv-columns.ts';
import { countLineBreaks, MAX_ROW_CHARACTERS, type ReadOptions, type Row, type Rows, UnreadableFile } from './row.ts';

/** Excel takes a first line such as `sep=;` as the separator. */
const SEPARATOR_LINE = /^sep=(.)[\r\n]/i;
/** No field's name has a separator in it, so the header shows the file's, and whether a space follows each. */
const FIRST_SEPARATOR = /^[^\r\n]*?([,;\t|])( ?)/;

export async function* csvRows(
  text: AsyncIterable<string>,
  start: string,
  channel: Channel,
  options: ReadOptions,
): Rows {
  const declared = SEPARATOR_LINE.exec(start)?.[1];
  const [, found = ',', padding] = FIRST_SEPARATOR.exec(start.replace(/^[ \r\n]+/, '')) ?? [];
  const delimiter = declared ?? found;
  const parser = parse({
    delimiter,
    ltrim: padding === ' ' && delimiter !== '\t',
    record_delimiter: ['\r\n', '\n', '\r'],
    relax_column_count: true,
    max_record_size: MAX_ROW_CHARACTERS,
  });

  let rows: Row[] = [];
  let nextLine = 1;
  let readEvent: ((cells: readonly string[]) => unknown) | undefined;
  const take = (cells: string[]): void => {
    const line = nextLine;
    nextLine += cells.reduce((lines, cell) => lines + countLineBreaks(cell), 1);
    if ((declared && line === 1) || cells.every((cell) => cell.trim() === '')) return;
    const read = readEvent;
    if (read) rows.push({ line, read: () => read(cells) });
    else readEvent = csvEventReader({ cells, line, delimiter }, channel, options);
  };

  // A stream that fails drops what it has buffered, so each record is taken the moment that it is parsed.
  const records: string[][] = [];
  parser.on('data', (cells: string[]) => records.push(cells));
  const outcome = finished(parser).catch((error: unknown) => error);
  await new Promise((resolve) => parser.once('resume', resolve));
  for await (const chunk of text) {
    const failure = await new Promise((resolve) => parser.write(chunk, resolve));
    if (failure) break;
    records.splice(0).forEach(take);
    yield rows;
    rows = [];
  }
  parser.end();
  const failure = await outcome;
  records.forEach(take);
  yield rows;
  if (failure) throw failure instanceof CsvError ? new UnreadableFile(explain(failure), nextLine) : failure;
}

function explain({ code, message }: CsvError): string {
  if (code === 'CSV_QUOTE_NOT_CLOSED') return 'A quote opens in this row and never closes. Was the file cut short?';
  if (code === 'CSV_MAX_RECORD_SIZE') return 'This row is too long, or a quote in it never closes.';
  if (!code.includes('QUOTE')) return message;
  return 'This row has a stray quote. Put quotes right at both ends of a cell, and double any inside: "5"" disk".';
}
