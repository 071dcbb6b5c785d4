import type { Channel, Field } from '../../model/channel.ts';
import { InvalidValue, shown } from '../../model/values.ts';
import { cellReader } from './cells.ts';
import { type ReadOptions, UnreadableFile } from './row.ts';
import { TotalsWatch } from './totals.ts';

interface Header {
  readonly cells: readonly string[];
  readonly line: number;
  readonly delimiter: string;
}

const ID: Field = { name: 'Id', type: 'id', required: false };
const EVENT_ID: Field = { name: 'eventId', type: 'id', required: false };

/** Checks a header, and gives a function that turns each later row into an event. */
export function csvEventReader(
  header: Header,
  channel: Channel,
  options: ReadOptions,
): (cells: readonly string[]) => unknown {
  const names = header.cells.map((cell) => cell.trim());
  const unnamed = [...names.keys()].filter((index) => names[index] === '');
  const columns = findColumns(names, header.line, channel, options).map(({ field, index }) => ({
    field,
    index,
    read: cellReader(field, header.delimiter, options),
  }));
  const identifying = columns.filter(({ field }) => field === ID || field === EVENT_ID).map(({ index }) => index);
  const totals = new TotalsWatch(identifying);

  return (cells) => {
    if (cells.length !== names.length) expectSameCells(cells, names, header.delimiter);
    if (cells.every((cell, index) => cell === header.cells[index]))
      throw new InvalidValue('This row repeats the header.');
    if (totals.isTotals(cells)) {
      throw new InvalidValue("This looks like a spreadsheet's totals. Remove the row, or give it an Id or an eventId.");
    }
    for (const index of unnamed) {
      if (cells[index]?.trim()) throw new InvalidValue(`Column ${index + 1} has a value but no name in the header.`);
    }
    const fields: Record<string, unknown> = {};
    const event: Record<string, unknown> = { fields };
    for (const { field, index, read } of columns) {
      const value = read(cells[index] as string);
      if (field === ID) event.id = value || undefined;
      else if (field === EVENT_ID) event.eventId = value || undefined;
      else fields[field.name] = value;
    }
    return event;
  };
}

/** Spreadsheets add and drop empty cells past the last named column. Any other difference may have shifted values. */
function expectSameCells(cells: readonly string[], names: readonly string[], delimiter: string): void {
  const named = names.findLastIndex(Boolean) + 1;
  if (cells.length >= named && cells.length < names.length) return;
  const hint = cells.length > named ? ` Put quotes around a value with ${shown(delimiter)} in it.` : '';
  throw new InvalidValue(`The header has ${named} columns, but this row has ${cells.length}.${hint}`);
}

function findColumns(
  names: readonly string[],
  line: number,
  channel: Channel,
  options: ReadOptions,
): { field: Field; index: number }[] {
  const ignored = new Set(['', ...options.ignore.map((name) => name.toLowerCase())]);
  const wanted = names.map((name, index) => ({ name, index })).filter(({ name }) => !ignored.has(name.toLowerCase()));
  const fieldFor = (name: string): Field | undefined =>
    channel.fields.get(name) ?? [ID, EVENT_ID].find((field) => field.name.toLowerCase() === name.toLowerCase());

  const unknown = wanted.filter(({ name }) => !fieldFor(name)).map(({ name }) => name);
  if (unknown.length === wanted.length) {
    const found = shown(names.join(', '));
    throw new UnreadableFile(
      `The first row must name fields of ${channel.name}, with no title above it. Found ${found}.`,
      line,
    );
  }
  if (unknown[0] !== undefined) {
    const hint = `${channel.fields.hint(unknown[0])} To leave a column out, use --ignore.`;
    throw new UnreadableFile(`${channel.name} has no field ${unknown.map(shown).join(' or ')}. ${hint}`, line);
  }
  const columns = wanted.map(({ name, index }) => ({ field: fieldFor(name) as Field, index }));
  const twice = columns.find((column) => column !== columns.find(({ field }) => field === column.field));
  if (twice) throw new UnreadableFile(`The header names ${twice.field.name} twice.`, line);
  return columns;
}
