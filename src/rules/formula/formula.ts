import type { Value } from '../../model/values.ts';

/** What a formula can see. Names are declared field names, or `Id`. */
export interface Scope {
  field(name: string): Value;
  /** PRIORVALUE */
  prior(name: string): Value;
  /** ISCHANGED */
  changed(name: string): boolean;
  /** ISNEW */
  readonly isNew: boolean;
  /** NOW and TODAY, in epoch milliseconds: the event's time, so that a replay decides the same. */
  readonly now: number;
}

export interface Formula {
  readonly source: string;
  /** The fields whose current value it may read. */
  readonly fields: readonly string[];
  /** The fields named in ISCHANGED or PRIORVALUE. */
  readonly historyFields: readonly string[];
  /** Whether it uses ISNEW, ISCHANGED or PRIORVALUE. */
  readonly usesHistory: boolean;
  /** Gives a canonical value of the type that it was compiled for. Throws `EvaluationError`. */
  evaluate(scope: Scope): Value;
}

/** A mistake in a formula's text, `position` characters from its start. */
export class FormulaError extends Error {
  constructor(
    message: string,
    readonly position: number,
  ) {
    super(message);
  }
}

/** A formula that has no value for one record, as after a division by zero. */
export class EvaluationError extends Error {}
