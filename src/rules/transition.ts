import type { ChangeType, History } from '../model/message.ts';
import { isKnown, type RecordState } from '../model/record.ts';
import type { Value } from '../model/values.ts';
import type { Scope } from './formula/formula.ts';

/** What one event did to one record. A platform event is a record that is created and never changes. */
export interface Transition {
  readonly change: ChangeType;
  /** Absent when the record is new. */
  readonly before?: RecordState;
  readonly after: RecordState;
  /** The fields whose value differs from before, or was not known. */
  readonly changed: readonly string[];
}

export const NO_HISTORY: History = { isNew: false, changed: [], prior: {} };

/** An undelete may bring new values, but only a record that the hub saw deleted has old ones to compare. */
export function isEdit({ change, before }: Transition): boolean {
  return change === 'UPDATE' || (change === 'UNDELETE' && before?.deleted === true);
}

/** The part of a transition that formulas over `fields` can see. As in Salesforce, a new record is its own prior. */
export function historyOf({ change, before, after, changed }: Transition, fields: readonly string[]): History {
  const prior = (before ?? after).fields;
  return {
    isNew: change === 'CREATE',
    changed: fields.filter((field) => changed.includes(field)),
    prior: Object.fromEntries(fields.map((field) => [field, prior[field] ?? null])),
  };
}

/** Shows a record to a formula, and notes each unknown field that the formula reads. */
export class RecordScope implements Scope {
  readonly unknown: string[] = [];
  readonly isNew: boolean;

  constructor(
    private readonly id: string,
    private readonly record: RecordState,
    private readonly history: History,
    readonly now: number,
  ) {
    this.isNew = history.isNew;
  }

  field(name: string): Value {
    if (name === 'Id') return this.id;
    if (!isKnown(this.record, name)) this.unknown.push(name);
    return this.record.fields[name] ?? null;
  }

  prior(name: string): Value {
    return name !== 'Id' && name in this.history.prior ? (this.history.prior[name] ?? null) : this.field(name);
  }

  changed(name: string): boolean {
    return this.history.changed.includes(name);
  }
}
