import { MAX_EVENT_BYTES } from '../../../model/event.ts';
import { readNumber } from '../../../model/numbers.ts';
import { type Numeric, plainDigits, wholePart } from '../arithmetic.ts';
import { EvaluationError } from '../formula.ts';
import { lenient, strict } from '../signature.ts';
import { argumentsOf, type Builtin, type Builtins, converted, expectType, type Typed, type Use } from '../term.ts';

type Text = string | null;

const SURROGATE = /[\uD800-\uDFFF]/;

// Counts are of whole characters, because half of an emoji cannot go into XML.
const length = (text: string): number => (SURROGATE.test(text) ? [...text].length : text.length);
const slice = (text: string, start: number, end?: number): string =>
  SURROGATE.test(text) ? [...text].slice(start, end).join('') : text.slice(start, end);

const count = (value: Numeric): number => Math.max(wholePart(value), 0);
const offset = (position: Numeric): number => Math.max(wholePart(position) - 1, 0);

function expectRoomFor(characters: number): void {
  if (characters > MAX_EVENT_BYTES)
    throw new EvaluationError(`A text would be longer than ${MAX_EVENT_BYTES} characters.`);
}

export const concatenate: Builtin = lenient(['text', 'text'], 'text', (left, right) => {
  if (left === null || right === null) return left ?? right;
  expectRoomFor(left.length + right.length);
  return left + right;
});

function substitute(text: Text, old: Text, replacement: Text): Text {
  if (text === null || old === null) return text;
  const parts = text.split(old);
  expectRoomFor(text.length + (parts.length - 1) * ((replacement?.length ?? 0) - old.length));
  return parts.join(replacement ?? '');
}

function find(part: Text, text: Text, from: Numeric | null): number {
  if (part === null || text === null) return 0;
  const index = text.indexOf(part, slice(text, 0, offset(from ?? 1)).length);
  return index < 0 ? 0 : length(text.slice(0, index)) + 1;
}

/** Everything has a blank part, and it is unknown what blank text has. */
function search(has: (text: string, part: string) => boolean): Builtin {
  return lenient(
    ['text', 'text'],
    'boolean',
    (text, part) => part === null || (text === null ? null : has(text, part)),
  );
}

function toText(use: Use): Typed {
  const [term] = argumentsOf(use, 1);
  expectType(use, term, 'number', 'date', 'datetime', 'text');
  if (term.type === 'number') return strict(['number'], 'text', plainDigits)(use);
  if (term.type !== 'datetime') return { type: 'text', run: term.run };
  return strict(['datetime'], 'text', (time) => `${time.slice(0, 10)} ${time.slice(11, 19)}Z`)(use);
}

export const TEXT: Builtins = {
  '&': concatenate,
  TEXT: toText,
  VALUE: strict(['text'], 'number', (text) => converted('The text in VALUE', () => readNumber(text.trim()))),
  LEN: lenient(['text'], 'number', (text) => length(text ?? '')),
  LEFT: strict(['text', 'number'], 'text', (text, size) => slice(text, 0, count(size))),
  RIGHT: strict(['text', 'number'], 'text', (text, size) => slice(text, Math.max(length(text) - count(size), 0))),
  MID: strict(['text', 'number', 'number'], 'text', (text, from, size) =>
    slice(text, offset(from), offset(from) + count(size)),
  ),
  TRIM: strict(['text'], 'text', (text) => text.trim()),
  UPPER: strict(['text'], 'text', (text) => text.toUpperCase()),
  LOWER: strict(['text'], 'text', (text) => text.toLowerCase()),
  CONTAINS: search((text, part) => text.includes(part)),
  BEGINS: search((text, part) => text.startsWith(part)),
  FIND: lenient(['text', 'text', 'number'], 'number', find, 1),
  SUBSTITUTE: lenient(['text', 'text', 'text'], 'text', substitute),
  ISPICKVAL: lenient(['text', 'text'], 'boolean', (text, choice) => text === choice),
  INCLUDES: lenient(
    ['text', 'text'],
    'boolean',
    (list, choice) => list?.split(';').some((item) => item.trim() === choice) ?? false,
  ),
};
