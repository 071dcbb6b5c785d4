import { counted } from '../../model/counts.ts';
import { InvalidValue, type Value } from '../../model/values.ts';
import type { FormulaType } from './expression.ts';
import { EvaluationError, FormulaError, type Scope } from './formula.ts';

/** Gives a canonical value, so blank text is null. */
export type Run = (scope: Scope) => Value;

export interface Typed {
  readonly type: FormulaType;
  readonly run: Run;
}

/** A part of a formula, checked and compiled. */
export interface Term extends Typed {
  readonly position: number;
}

/** One use of a function or an operator. */
export interface Use {
  readonly name: string;
  readonly position: number;
  readonly args: readonly Term[];
}

/** Checks a use, throwing `FormulaError`, and compiles it. */
export type Builtin = (use: Use) => Typed;
export type Builtins = Readonly<Record<string, Builtin>>;

export const TYPE_WORDS: Readonly<Record<FormulaType, string>> = {
  text: 'text',
  id: 'text',
  number: 'a number',
  boolean: 'true or false',
  date: 'a date',
  datetime: 'a date and time',
  blank: 'NULL',
};

export function fits(actual: FormulaType, wanted: FormulaType): boolean {
  return actual === 'blank' || TYPE_WORDS[actual] === TYPE_WORDS[wanted];
}

export function conversionHint(actual: FormulaType, wanted: FormulaType): string {
  if (fits(wanted, 'text') && actual !== 'boolean') return ' TEXT() converts it.';
  if (wanted === 'number' && fits(actual, 'text')) return ' VALUE() converts it.';
  if (wanted === 'date' && (actual === 'datetime' || fits(actual, 'text'))) return ' DATEVALUE() converts it.';
  return '';
}

export function expectType({ name }: Use, { type, position }: Term, ...wanted: [FormulaType, ...FormulaType[]]): void {
  if (wanted.some((one) => fits(type, one))) return;
  const choices = wanted.map((one) => TYPE_WORDS[one]).join(' or ');
  const hint = conversionHint(type, wanted[0]);
  throw new FormulaError(`${name} needs ${choices} here, not ${TYPE_WORDS[type]}.${hint}`, position);
}

export function expectCount(
  use: { name: string; position: number; args: readonly unknown[] },
  least: number,
  most = least,
): void {
  const { name, position, args } = use;
  if (args.length >= least && args.length <= most) return;
  const upTo = most === Infinity ? 'more arguments' : counted(most, 'argument');
  const range = most === least ? upTo : `${least} or ${upTo}`;
  throw new FormulaError(`${name} takes ${range}, not ${args.length}.`, position);
}

/** The arguments of a use that must have exactly this many. */
export function argumentsOf(use: Use, count: 1): [Term];
export function argumentsOf(use: Use, count: 2): [Term, Term];
export function argumentsOf(use: Use, count: 3): [Term, Term, Term];
export function argumentsOf(use: Use, count: number): readonly Term[] {
  expectCount(use, count);
  return use.args;
}

/** The one type that these terms must share. */
export function sharedType(use: Use, terms: readonly Term[]): FormulaType {
  const type = terms.find((term) => term.type !== 'blank')?.type ?? 'blank';
  for (const term of terms) expectType(use, term, type);
  return terms.some((term) => term.type === 'id') ? 'id' : type;
}

/** Reads a value with one of the model's readers, and says what `subject` is if it does not fit. */
export function converted<T>(subject: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof InvalidValue ? new EvaluationError(`${subject} ${error.message}.`) : error;
  }
}
