import { number } from '../model/counts.ts';
import { formatDuration } from '../model/duration.ts';
import { toJson } from '../model/json.ts';
import { printable } from '../model/values.ts';

type Cell = string | number | null | undefined;

/** Prints lines that may hold outside text, which must not reach the terminal as control codes. */
export function print(...lines: string[]): void {
  process.stdout.write(`${printable(lines.join('\n'))}\n`);
}

/** Prints a result as JSON for scripts, or as the lines that `describe` gives for people. */
export function report<T>(options: { json?: boolean }, result: T, describe: (result: T) => string[]): void {
  if (options.json) process.stdout.write(`${toJson(result)}\n`);
  else print(...describe(result));
}

/** `3m ago`, `in 15s`, `now` */
export function relative(time: string | null): string | null {
  if (time === null) return null;
  const seconds = Math.round((Date.parse(time) - Date.now()) / 1000);
  const span = formatDuration(Math.abs(seconds) * 1000);
  return seconds === 0 ? 'now' : seconds > 0 ? `in ${span}` : `${span} ago`;
}

/** Cuts a cell's text to a width. */
export function brief(text: string | null | undefined, width = 40): Cell {
  return text && text.length > width ? `${text.slice(0, width - 1)}…` : text;
}

/** Lines that need an admin. */
export function flagged(problems: readonly string[]): string[] {
  return problems.map((problem) => `! ${problem}`);
}

/** Aligned columns under their headings. Numbers are counts, and stand to the right. The last column is cut to fit a terminal. */
export function table<Row>(rows: readonly Row[], columns: Record<string, (row: Row) => Cell>): string[] {
  const laidOut = Object.entries(columns).map(([heading, cellOf]) => {
    const cells = rows.map(cellOf);
    const texts = [
      heading.toUpperCase(),
      ...cells.map((cell) => (typeof cell === 'number' ? number(cell) : (cell ?? '-').replace(/\s+/g, ' '))),
    ];
    const width = Math.max(...texts.map((text) => text.length));
    return texts.map((text) =>
      cells.some((cell) => typeof cell === 'number') ? text.padStart(width) : text.padEnd(width),
    );
  });
  const lastStarts = laidOut.slice(0, -1).reduce((width, [heading = '']) => width + heading.length + 2, 0);
  const room = Math.max(process.stdout.columns || Number.POSITIVE_INFINITY, lastStarts + 40);
  return Array.from({ length: rows.length + 1 }, (_, index) => {
    const line = laidOut
      .map((column) => column[index])
      .join('  ')
      .trimEnd();
    return line.length > room ? `${line.slice(0, room - 1)}…` : line;
  });
}

/** A name and its value on each line, leaving out those with none. */
export function details(values: Record<string, unknown>): string[] {
  const present = Object.entries(values).filter(([, value]) => value !== null && value !== undefined);
  const width = Math.max(0, ...present.map(([name]) => name.length));
  return present.map(([name, value]) => `${name.padEnd(width)}  ${String(value)}`);
}

/** A titled part of a longer answer, or nothing if it is empty. */
export function part(title: string, size: number, lines: readonly string[]): string[] {
  return size === 0 ? [] : ['', title, ...lines.map((line) => `  ${line}`)];
}

/** Says how to see the rest of a list. */
export function more(shown: number, total: number, next: string | number | null): string[] {
  return next === null ? [] : ['', `${number(shown)} of ${number(total)}. For the next, add --after ${next}`];
}
