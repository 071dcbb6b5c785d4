import type { Channel } from '../../model/channel.ts';
import { parseJson } from '../../model/json.ts';
import { messageOf } from '../../model/problem.ts';
import { InvalidValue, isPlainObject, shown } from '../../model/values.ts';
import { LineSplitter, ObjectSplitter, type Piece } from './json-splitter.ts';
import type { ReadOptions, Row, Rows } from './row.ts';

const OBJECT_ON_ONE_LINE = /^\s*\{[^\r\n]*[^\s{[,][ \t]*\r*\n/;

export async function* jsonRows(
  text: AsyncIterable<string>,
  start: string,
  channel: Channel,
  options: ReadOptions,
): Rows {
  const splitter = OBJECT_ON_ONE_LINE.test(start) ? new LineSplitter() : new ObjectSplitter();
  const ignored = new Set(options.ignore.map((name) => name.toLowerCase()));
  function* rowsOf(pieces: Iterable<Piece>): Generator<Row[]> {
    const rows: Row[] = [];
    try {
      for (const { line, text } of pieces) rows.push({ line, read: () => asEvent(parseRow(text), channel, ignored) });
    } finally {
      // The rows before a fault are still checked, since one of them is often its cause.
      yield rows;
    }
  }
  for await (const chunk of text) yield* rowsOf(splitter.push(chunk));
  yield* rowsOf(splitter.end());
}

function parseRow(text: string): unknown {
  try {
    return parseJson(text);
  } catch (error) {
    throw new InvalidValue(`This row is not JSON: ${messageOf(error).replace(/\s+/g, ' ')}`);
  }
}

/** A row is an event or a bare record. No field holds an object, so `fields` tells which. */
function asEvent(row: unknown, channel: Channel, ignored: ReadonlySet<string>): unknown {
  if (!isPlainObject(row)) throw new InvalidValue(`A row must be a JSON object, not ${shown(row)}.`);
  if (isPlainObject(row.fields)) return ignored.size > 0 ? { ...row, fields: without(row.fields, ignored) } : row;
  if ('change' in row && !channel.fields.get('change')) return row;
  if (Array.isArray(row.records)) throw new InvalidValue('The rows are wrapped in "records". Publish that list alone.');

  const fields = ignored.size > 0 ? without(row, ignored) : row;
  // Salesforce adds this to every record that it exports.
  if (isPlainObject(fields.attributes)) delete fields.attributes;
  if (!('eventId' in fields) || channel.fields.get('eventId')) return { fields };
  const { eventId, ...rest } = fields;
  return { eventId, fields: rest };
}

function without(fields: Record<string, unknown>, ignored: ReadonlySet<string>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(fields).filter(([name]) => !ignored.has(name.toLowerCase())));
}
