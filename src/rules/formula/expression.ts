import type { Value } from '../../model/values.ts';

/** `id` is text that also equals its 15- or 18-character form. `blank` is the type of NULL, which fits anywhere. */
export type FormulaType = 'text' | 'id' | 'number' | 'boolean' | 'date' | 'datetime' | 'blank';

interface Literal {
  readonly kind: 'literal';
  readonly type: FormulaType;
  readonly value: Value;
  readonly position: number;
}

export interface FieldReference {
  readonly kind: 'field';
  readonly name: string;
  readonly position: number;
}

/** A function or an operator. Each has one name, in capitals: `&&` is `AND`, `!` is `NOT` and `!=` is `<>`. */
export interface Call {
  readonly kind: 'call';
  readonly name: string;
  readonly args: readonly Expression[];
  readonly position: number;
}

/** What a formula says, before any name or type is checked. It holds nothing of the syntax but positions. */
export type Expression = Literal | FieldReference | Call;

/** Parsing, checking and evaluating all recurse, so depth is bounded well inside the stack. */
export const MAX_DEPTH = 200;
export const TOO_DEEP = `The formula is more than ${MAX_DEPTH} levels deep.`;
