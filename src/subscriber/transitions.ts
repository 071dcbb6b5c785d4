import type { Event } from '../model/event.ts';
import { isKnown, type RecordState } from '../model/record.ts';
import type { Fields } from '../model/values.ts';
import type { Transition } from '../rules/transition.ts';

const NOTHING: readonly string[] = [];

export function changedFields(before: RecordState, after: RecordState): string[] {
  const differs = (name: string): boolean =>
    !isKnown(before, name) || (before.fields[name] ?? null) !== (after.fields[name] ?? null);
  const dropped = Object.keys(before.fields).filter((name) => !(name in after.fields));
  return [...Object.keys(after.fields), ...dropped].filter(differs);
}

/** What the hub knew before the event. `previous` fills in only what it did not know. */
function priorState(stored: RecordState | undefined, previous: Fields | undefined): RecordState {
  if (!stored) return { fields: previous ?? {}, incomplete: true };
  const fields = stored.incomplete ? { ...previous, ...stored.fields } : stored.fields;
  return { fields, incomplete: stored.incomplete, deleted: stored.deleted };
}

/** What an event does to a record, given that it is to be applied. */
export function transitionOf(stored: RecordState | undefined, { change, fields, previous }: Event): Transition {
  const whole = change === 'create' || change === 'upsert' || change === 'snapshot';
  const existed = stored ? !stored.deleted : previous !== undefined && change !== 'create';
  if (whole && !existed) return { change: 'CREATE', after: { fields }, changed: NOTHING };

  const before = priorState(stored, previous);
  const { incomplete } = before;
  if (change === 'delete') {
    // A deleted record keeps its last values.
    const after: RecordState = {
      fields: incomplete ? { ...fields, ...before.fields } : before.fields,
      incomplete,
      deleted: true,
    };
    return { change: before.deleted ? 'UPDATE' : 'DELETE', before, after, changed: NOTHING };
  }
  const after: RecordState = whole ? { fields } : { fields: { ...before.fields, ...fields }, incomplete };
  const revived = change === 'undelete' && (!stored || stored.deleted);
  return { change: revived ? 'UNDELETE' : 'UPDATE', before, after, changed: changedFields(before, after) };
}

export function changesNothing({ change, changed }: Transition): boolean {
  return change === 'UPDATE' && changed.length === 0;
}

/** Whether a source's snapshot shows that the hub missed something. Filling in what was unknown does not. */
export function isMissedChange({ origin }: Event, stored: RecordState, { changed }: Transition): boolean {
  return origin.reconciles === true && (stored.deleted === true || changed.some((field) => isKnown(stored, field)));
}
