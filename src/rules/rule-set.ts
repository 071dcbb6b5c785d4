import type { ChangeType, History, Message } from '../model/message.ts';
import { type RecordState, unknownAmong } from '../model/record.ts';
import type { Fields, Value } from '../model/values.ts';
import { unique } from '../runtime/collections.ts';
import { EvaluationError, type Formula } from './formula/formula.ts';
import { isRuleEvent, type Route, type Rule, type Trigger } from './rule.ts';
import { historyOf, isEdit, NO_HISTORY, RecordScope, type Transition } from './transition.ts';

/** One message that rules ask for. Rules that send to the same destination share one. */
export interface Firing {
  readonly destination: string;
  readonly rules: readonly string[];
  readonly fields: Fields;
  /** The fields that it needs, to be sent or to be sure that it is wanted, and that are not known yet. */
  readonly unknown: readonly string[];
  readonly history?: History;
}

/** A rule that has no answer for one record. */
export class RuleFailure extends Error {}

/** A record as a rule is asked about it. */
interface Subject {
  readonly id: string;
  readonly record: RecordState;
  readonly history?: History;
  readonly time: number;
}

const NONE: readonly string[] = [];
const NO_FIRINGS: readonly Firing[] = [];

const TRIGGERED_BY: Record<ChangeType, readonly Trigger[]> = {
  CREATE: ['create', 'change', 'becomes-true'],
  UPDATE: ['change'],
  UNDELETE: ['change'],
  DELETE: ['delete'],
};

/** A formula that read an unknown field has no answer yet, so its failure is none either. */
function evaluate(rule: Rule, formula: Formula, subject: Subject): { value: Value; unknown: readonly string[] } {
  const scope = new RecordScope(subject.id, subject.record, subject.history ?? NO_HISTORY, subject.time);
  try {
    return { value: formula.evaluate(scope), unknown: scope.unknown };
  } catch (error) {
    if (!(error instanceof EvaluationError)) throw error;
    if (scope.unknown.length > 0) return { value: null, unknown: scope.unknown };
    throw new RuleFailure(`Rule ${rule.name} could not work out ${formula.source}: ${error.message}`);
  }
}

/** Nothing if the condition is false. Otherwise the unknown fields on which it still depends. */
function mayHold(rule: Rule, subject: Subject): readonly string[] | undefined {
  if (!rule.when) return NONE;
  const { value, unknown } = evaluate(rule, rule.when, subject);
  return value === true || unknown.length > 0 ? unknown : undefined;
}

/** With no prior value known, a change to one of the condition's fields counts as a transition. */
function wasFalse(rule: Rule, { id, time }: Subject, { before, changed }: Transition): boolean {
  try {
    const unknown = before && mayHold(rule, { id, time, record: before });
    return !unknown || (unknown.length > 0 && changed.some((field) => rule.when?.fields.includes(field)));
  } catch (error) {
    if (error instanceof RuleFailure) return true;
    throw error;
  }
}

function firingOf(
  rule: Rule,
  names: readonly string[],
  route: Route,
  subject: Subject,
  undecided: readonly string[],
): Firing {
  const { record, history } = subject;
  const computed = route.formulas?.map(({ field, formula }) => [field.name, evaluate(rule, formula, subject).value]);
  return {
    destination: route.destination,
    rules: names,
    fields: computed ? Object.fromEntries(computed) : record.fields,
    unknown: record.incomplete ? unique([...undecided, ...unknownAmong(record, route.needs)]) : NONE,
    history,
  };
}

function merged(first: Firing, second: Firing): Firing {
  const unknown = unique([...first.unknown, ...second.unknown]);
  return { ...second, rules: unique([...first.rules, ...second.rules]), unknown };
}

function withFiring(firings: Firing[] | undefined, firing: Firing): Firing[] {
  if (!firings) return [firing];
  const twin = firings.findIndex((other) => other.destination === firing.destination);
  if (twin < 0) firings.push(firing);
  else firings[twin] = merged(firings[twin] as Firing, firing);
  return firings;
}

/** The rules of one channel. Both methods are pure, and throw `RuleFailure`. */
export class RuleSet {
  private readonly entries: readonly { rule: Rule; names: readonly string[]; changes: ReadonlySet<string> }[];
  /** Absent when no formula looks back. */
  private readonly historyFields?: readonly string[];

  constructor(readonly rules: readonly Rule[]) {
    this.entries = rules.map((rule) => {
      const changes = Object.entries(TRIGGERED_BY).filter(([, triggers]) => triggers.some((on) => rule.on.has(on)));
      return { rule, names: [rule.name], changes: new Set(changes.map(([change]) => change)) };
    });
    const lookingBack = rules
      .flatMap((rule) => [rule.when, ...rule.routes.flatMap((route) => route.formulas?.map((f) => f.formula))])
      .filter((formula) => formula?.usesHistory);
    if (lookingBack.length > 0)
      this.historyFields = unique(lookingBack.flatMap((formula) => formula?.historyFields ?? []));
  }

  fire(id: string, transition: Transition, time: number): readonly Firing[] {
    const history = this.historyFields && historyOf(transition, this.historyFields);
    const subject: Subject = { id, record: transition.after, history, time };
    let firings: Firing[] | undefined;
    for (const { rule, names, changes } of this.entries) {
      const always = changes.has(transition.change);
      if (!always && !(rule.on.has('becomes-true') && isEdit(transition))) continue;
      const undecided = mayHold(rule, subject);
      if (!undecided || !(always || wasFalse(rule, subject, transition))) continue;

      for (const route of rule.routes) {
        const firing = firingOf(rule, names, route, subject, undecided);
        firings = withFiring(firings, firing);
      }
    }
    return firings ?? NO_FIRINGS;
  }

  /**
   * One message with the record's current values in place of `messages`, or nothing if it no longer meets any of their
   * rules. `on` is ignored and each keeps its own history, so the edit that mends a duplicate never cancels the order.
   */
  retest(destination: string, id: string, record: RecordState, messages: readonly Message[]): Firing | undefined {
    const firings = messages.flatMap(({ rules, history, time, fields }) =>
      rules.flatMap((name): Firing[] => {
        const rule = this.rules.find((candidate) => candidate.name === name);
        const route = rule?.routes.find((candidate) => candidate.destination === destination);
        // The rule has left the config. Its message was wanted when it was made, and nothing says otherwise now.
        if (!rule || !route) {
          return [
            { destination, rules: [name], fields: isRuleEvent(destination) ? fields : record.fields, unknown: NONE },
          ];
        }
        const subject: Subject = { id, record, history, time };
        const undecided = mayHold(rule, subject);
        return undecided ? [firingOf(rule, [name], route, subject, undecided)] : [];
      }),
    );
    return firings.length > 0 ? firings.reduce(merged) : undefined;
  }

  /** The record's fields that a message to the destination carries. */
  needs(destination: string): readonly string[] {
    return this.rules.flatMap((rule) => rule.routes).find((route) => route.destination === destination)?.needs ?? NONE;
  }
}
