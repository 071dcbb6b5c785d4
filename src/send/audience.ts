import { Problem } from '../model/problem.ts';
import type { RecordState, StoredRecord } from '../model/record.ts';
import type { Excluded } from '../model/send.ts';
import { shown } from '../model/values.ts';
import { compileFormula } from '../rules/formula/compile.ts';
import { EvaluationError, type Formula, FormulaError } from '../rules/formula/formula.ts';
import { NO_HISTORY, RecordScope } from '../rules/transition.ts';
import { unique } from '../runtime/collections.ts';
import { type IndexedKey, keyValue } from '../unicity/key-value.ts';
import type { Target } from './target.ts';

/** A record that a send selects, and that nothing excludes. */
interface Chosen {
  readonly id: string;
  readonly values: Pick<StoredRecord, 'fields' | 'replayId'>;
  /** Absent for a row that the hub does not know. */
  readonly stored?: StoredRecord;
  readonly refreshed?: boolean;
}

/** Undefined for a record that the formula does not select. */
export type Verdict = Chosen | Excluded | undefined;

export function asDuplicate(id: string, key: IndexedKey, record: RecordState): Excluded {
  return {
    record: id,
    as: 'duplicates',
    reason: `An earlier record has the ${key.name} ${shown(keyValue(key, record))}.`,
  };
}

/** Decides which records one send takes. */
export class Audience {
  private readonly formula: Formula;

  /** `now` is what NOW and TODAY give, so that a long send treats its last record as its first. */
  constructor(
    private readonly target: Target,
    where: string,
    private readonly now: number,
  ) {
    target.requireObject();
    try {
      this.formula = compileFormula(where, target.destination.channel, 'boolean');
    } catch (error) {
      if (!(error instanceof FormulaError)) throw error;
      throw new Problem('invalid-request', `In the formula, at character ${error.position + 1}: ${error.message}`);
    }
    if (this.formula.usesHistory) {
      throw new Problem('invalid-request', 'A send follows no change, so it has no ISNEW, ISCHANGED or PRIORVALUE.');
    }
  }

  /** `problem` says why some of the record's values could not be read. */
  judge(
    id: string,
    record: RecordState & Pick<StoredRecord, 'duplicateOn'>,
    keys: readonly IndexedKey[],
    problem?: string,
  ): Excluded | boolean {
    const scope = new RecordScope(id, record, NO_HISTORY, this.now);
    try {
      if (this.formula.evaluate(scope) !== true && scope.unknown.length === 0) return false;
    } catch (error) {
      if (!(error instanceof EvaluationError)) throw error;
      if (scope.unknown.length === 0) problem ??= `The formula has no answer: ${error.message}`;
    }
    if (record.deleted) return { record: id, as: 'deleted', reason: 'It is deleted.' };
    if (problem) return { record: id, as: 'failed', reason: problem };
    const unknown = record.incomplete ? unique([...scope.unknown, ...this.target.unknownIn(record)]) : [];
    if (unknown.length > 0) return { record: id, as: 'incomplete', reason: `Not known: ${unknown.join(', ')}.` };
    const key = record.duplicateOn && keys.find((key) => record.duplicateOn?.includes(key.id));
    return key ? asDuplicate(id, key, record) : true;
  }
}
