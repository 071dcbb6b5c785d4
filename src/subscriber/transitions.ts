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

/** A value that was read ahead of the change that set it says nothing of what came before. */
function withoutForesight(before: RecordState, changes: Fields): RecordState {
  const foreseen = (name: string): boolean => name in changes && before.fields[name] === changes[name];
  if (!Object.keys(changes).some(foreseen)) return before;
  const fields = Object.fromEntries(Object.entries(before.fields).filter(([name]) => !foreseen(name)));
  return { ...before, fields, incomplete: true };
}

/** What an event does to a record, given that it is to be applied. */
export function transitionOf(stored: RecordState | undefined, event: Event): Transition {
  const { change, fields, previous, origin } = event;
  const whole = change === 'create' || change === 'upsert' || change === 'snapshot';
  const existed = stored ? !stored.deleted : previous !== undefined && change !== 'create';
  const creates = whole && (!existed || origin.overtaken);
  if (creates) return { change: 'CREATE', after: { fields, incomplete: origin.partial }, changed: NOTHING };

  const known = priorState(stored, previous);
  const before = origin.overtaken && change === 'update' ? withoutForesight(known, fields) : known;
  const { incomplete } = known;
  if (change === 'delete') {
    // A deleted record keeps its last values.
    const after: RecordState = {
      fields: incomplete ? { ...fields, ...before.fields } : before.fields,
      incomplete,
      deleted: true,
    };
    return { change: before.deleted ? 'UPDATE' : 'DELETE', before, after, changed: NOTHING };
  }
  const after: RecordState =
    whole && !origin.partial ? { fields } : { fields: { ...before.fields, ...fields }, incomplete };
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
