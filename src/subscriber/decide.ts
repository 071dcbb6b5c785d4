import type { Channel, Field } from '../model/channel.ts';
import type { Event } from '../model/event.ts';
import { isLess } from '../model/numbers.ts';
import { messageOf } from '../model/problem.ts';
import type { RecordState, StoredRecord } from '../model/record.ts';
import { printable } from '../model/values.ts';
import type { Firing, RuleSet } from '../rules/rule-set.ts';
import type { Transition } from '../rules/transition.ts';
import { unique } from '../runtime/collections.ts';
import type { EventCounts } from '../store/channels.ts';
import type { EventNote } from '../store/event-notes.ts';
import type { Records } from '../store/records.ts';
import type { Rejection } from '../unicity/primary-keys.ts';
import type { Repeats } from './repeats.ts';
import type { StreamEntry } from './stream.ts';
import { changedFields, changesNothing, isMissedChange, transitionOf } from './transitions.ts';
import { stillWritten, withWriteBacks } from './write-backs.ts';

/** The state that a run of events touches. Deciding changes it. */
export interface Known {
  readonly records: Records;
  readonly repeats: Repeats;
  /** The set-aside events that the run's events apply, and that were still waiting. */
  readonly applicable: Set<number>;
}

export interface Applied {
  readonly replayId: number;
  readonly event: Event;
  /** A platform event has none. */
  readonly record?: StoredRecord;
  /** What the hub had stored before the event. */
  readonly stored?: RecordState;
  readonly transition: Transition;
  readonly firings: readonly Firing[];
}

export interface Decision {
  readonly applied: Applied[];
  readonly rejections: Rejection[];
  readonly notes: [replayId: number, note: EventNote][];
  readonly counts: EventCounts;
}

type Objection = 'repeat' | 'stale' | Pick<Rejection, 'code' | 'reason'>;

/** Why an event is not to be applied, if it is not. */
function objectionTo(
  { replayId, event, unreadable }: StreamEntry,
  stored: StoredRecord | undefined,
  known: Known,
  owned: readonly Field[],
): Objection | undefined {
  if (unreadable) return { code: 'unreadable', reason: unreadable };
  if (event.origin.applies !== undefined && !known.applicable.delete(event.origin.applies)) return 'repeat';
  const sighting = event.repeatable && known.repeats.check(event, replayId);
  if (sighting === 'repeat') return 'repeat';
  if (sighting === 'conflict') {
    return {
      code: 'duplicate-event-id',
      reason: `An earlier event has the event ID ${event.eventId}, with other content.`,
    };
  }
  if (!stored) return undefined;

  const newest = stored.versions?.[event.origin.by];
  if (event.version !== undefined && newest !== undefined && isLess(event.version, newest)) return 'stale';
  if (event.change === 'update' && stored.deleted) {
    return { code: 'record-deleted', reason: `${event.id} is deleted. Applying this update would undelete it.` };
  }
  if (event.change !== 'create' || stored.deleted || event.origin.merges) return undefined;
  const differences = changedFields(stored, { fields: withWriteBacks(stored, event, owned).fields });
  if (differences.length === 0) return 'repeat';
  return {
    code: 'duplicate-id',
    reason: `${event.id} exists already, with another ${differences.slice(0, 5).join(', ')}.`,
  };
}

function updated(
  stored: StoredRecord | undefined,
  transition: Transition,
  event: Event,
  replayId: number,
): StoredRecord {
  const { after } = transition;
  // One object stands for the record throughout the run.
  const record: StoredRecord = stored ?? { fields: after.fields, replayId };
  if (record.written) record.written = stillWritten(record, transition);
  record.fields = after.fields;
  record.replayId = replayId;
  if (record.incomplete !== after.incomplete) record.incomplete = after.incomplete;
  if (record.deleted !== after.deleted) record.deleted = after.deleted;
  if (event.origin.writer) record.written = unique([...(record.written ?? []), ...Object.keys(event.fields)]);
  if (event.version !== undefined) record.versions = { ...record.versions, [event.origin.by]: event.version };
  return record;
}

function noteOn(
  stored: StoredRecord | undefined,
  event: Event,
  { change, changed, after }: Transition,
  loads: boolean,
): EventNote {
  const note = { prev: stored?.replayId ?? 0, change, changed };
  if (event.change === 'snapshot' && !loads) return { ...note, missed: true };
  return change === 'UNDELETE' ? { ...note, fields: after.fields } : note;
}

/** Works out what a run of events does to the records and which rules fire. It does no I/O, and never throws. */
export function decide(channel: Channel, rules: RuleSet, entries: readonly StreamEntry[], known: Known): Decision {
  const decision: Decision = { applied: [], rejections: [], notes: [], counts: { applied: 0, repeats: 0, stale: 0 } };
  const owned = channel.fields.all.filter((field) => field.owner);

  const apply = ({ replayId, event }: StreamEntry, stored: StoredRecord | undefined): Objection | undefined => {
    try {
      const transition = transitionOf(stored, withWriteBacks(stored, event, owned));
      const loads = event.change === 'snapshot' && !(stored && isMissedChange(event, stored, transition));
      const fired = loads || changesNothing(transition) ? [] : rules.fire(event.id, transition, event.time);
      const { writer } = event.origin;
      const firings = writer ? fired.filter(({ destination }) => destination !== writer) : fired;
      if (stored || transition.before) decision.notes.push([replayId, noteOn(stored, event, transition, loads)]);
      const was = stored && { fields: stored.fields, incomplete: stored.incomplete, deleted: stored.deleted };
      const record = channel.kind === 'object' ? updated(stored, transition, event, replayId) : undefined;
      if (record && !stored) known.records.set(event.id, record);
      decision.applied.push({ replayId, event, record, stored: was, transition, firings });
      return undefined;
    } catch (error) {
      return { code: 'rule-failed', reason: messageOf(error) };
    }
  };

  for (const entry of entries) {
    const { replayId, event } = entry;
    const stored = known.records.get(event.id);
    const objection = objectionTo(entry, stored, known, owned) ?? apply(entry, stored);
    if (!objection) decision.counts.applied++;
    else if (typeof objection === 'string') {
      decision.counts[objection === 'repeat' ? 'repeats' : 'stale']++;
      decision.notes.push([replayId, { skipped: objection }]);
    } else {
      decision.rejections.push({ replayId, event, code: objection.code, reason: printable(objection.reason) });
      decision.notes.push([replayId, { skipped: 'set-aside' }]);
    }
  }
  return decision;
}
