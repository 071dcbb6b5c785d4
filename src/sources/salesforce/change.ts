import {
  type ChangeEventHeader,
  flatFields,
  identityOf,
  isCompound,
  partName,
  type StreamedEvent,
} from '../../client/streamed-event.ts';
import { MAX_ID_LENGTH } from '../../model/field-types.ts';
import { isKnown, type RecordState } from '../../model/record.ts';
import { digestCharacters } from '../../model/salesforce-id.ts';
import { shown } from '../../model/values.ts';
import { Unreadable } from '../source-event.ts';
import type { Entity, Row } from './entity.ts';
import { applyTextDiff, isTextDiff } from './text-diff.ts';

type Values = Record<string, unknown>;

/** What one change event says of one record. */
export interface RecordChange {
  readonly entity: Entity;
  readonly id: string;
  readonly eventId: string;
  readonly offset: number;
  /** It names this record alone. */
  readonly header: ChangeEventHeader;
  readonly data: StreamedEvent;
}

/** An event as the publish call takes it, without its IDs. */
interface Effect {
  readonly change: 'upsert' | 'update' | 'delete' | 'undelete';
  readonly fields: Values;
  readonly previous?: Values;
}

/** What is known of a record just before a change. */
interface Lookup {
  readonly known?: RecordState;
  /** The record as the org has it now, if it shows it. Asking costs a call to the org. */
  row(): Row | undefined;
}

export function eventIdOf(data: StreamedEvent, recordId?: string): string {
  const id = recordId === undefined ? identityOf(data) : `${identityOf(data)}/${recordId}`;
  return id.length > MAX_ID_LENGTH ? digestCharacters(id, 32) : id;
}

/** The declared fields that changed, by the header's word. It may say nothing. */
function changedIn({ entity, header }: RecordChange): string[] {
  return (header.changedFields ?? []).flatMap((name) => {
    const [compound = '', part] = name.split('.');
    return entity.map.fedBy(part ? partName(compound, part) : name).map(({ field }) => field.name);
  });
}

/** The declared values in the event. What it only hints at comes from the org. */
function valuesIn(change: RecordChange, { known, row }: Lookup): Values {
  const { entity, data, id } = change;
  const values = entity.pick(flatFields(data));
  // A person's Name comes as its parts, and only the org knows how it joins them.
  const joined = Object.keys(entity.pick(data.payload ?? {})).filter((name) => !(name in values));
  const hinted = new Set([...joined, ...changedIn(change).filter((name) => !(name in values))]);
  for (const name in values) {
    const value = values[name];
    if (!isTextDiff(value)) continue;
    values[name] = applyTextDiff(known?.fields[name], value);
    if (values[name] === undefined) hinted.add(name);
  }
  for (const name of hinted) {
    if (!(name in entity.nulls)) continue;
    const current = row();
    if (!current) throw new Unreadable(`The event has only part of ${name}, and the org does not show ${id}.`);
    values[name] = entity.pick(current)[name];
  }
  return values;
}

/** Values for the fields that the hub does not know and the change does not give. */
function restOf({ entity }: RecordChange, given: Values, { known, row }: Lookup): Values {
  const unknown = (name: string): boolean => !(name in given) && !(known && isKnown(known, name));
  const current = Object.keys(entity.nulls).some(unknown) ? row() : undefined;
  const rest = { ...entity.unasked, ...(current && entity.valuesOf(current)) };
  return Object.fromEntries(Object.entries(rest).filter(([name]) => unknown(name)));
}

function updateOf(change: RecordChange, lookup: Lookup): Effect | undefined {
  const fields = valuesIn(change, lookup);
  if (change.header.changedFields?.length) {
    // An enriched channel adds fields that did not change.
    const changed = changedIn(change);
    const { known } = lookup;
    const sent = change.entity.pick(change.data.payload ?? {});
    for (const name in sent) {
      if (changed.includes(name) || isCompound(sent[name])) continue;
      if (!known || !isKnown(known, name) || (known.fields[name] ?? null) === sent[name]) delete fields[name];
    }
  }
  if (Object.keys(fields).length === 0) return undefined;
  // As earlier values, the fetched ones complete the record without counting as changes.
  const previous = restOf(change, fields, lookup);
  return { change: 'update', fields, previous: Object.keys(previous).length > 0 ? previous : undefined };
}

function gapOf({ entity, header, id }: RecordChange, { known, row }: Lookup): Effect {
  const current = row();
  if (!current) throw new Unreadable(`${header.changeType} has no values, and the org does not show ${id}.`);
  const values = entity.valuesOf(current);
  if (header.changeType === 'GAP_CREATE') return { change: 'upsert', fields: values };
  const revives = header.changeType === 'GAP_UNDELETE' || (known?.deleted && current.IsDeleted !== true);
  return { change: revives ? 'undelete' : 'update', fields: values, previous: entity.unasked };
}

/** An org leaves out the fields that are empty, but a hub those that its publisher did not give again. */
function undeleteOf(change: RecordChange, lookup: Lookup): Effect {
  const { entity, id } = change;
  const { known } = lookup;
  const given = { ...entity.pick({ Id: id }), ...valuesIn(change, lookup) };
  const isEmpty = (name: string): boolean => !!known && isKnown(known, name) && (known.fields[name] ?? null) === null;
  const inDoubt = Object.keys(entity.nulls).some((name) => !(name in given || isEmpty(name)));
  const current = inDoubt ? lookup.row() : undefined;
  return {
    change: 'undelete',
    fields: { ...(current && entity.valuesOf(current)), ...given },
    previous: entity.unasked,
  };
}

/** What a change does to the hub's record, if anything. Throws `Unreadable`. */
export function effectOf(change: RecordChange, lookup: Lookup): Effect | undefined {
  const { entity, header, id } = change;
  switch (header.changeType) {
    // A load may have brought the record already.
    case 'CREATE':
      return { change: 'upsert', fields: { ...entity.nulls, ...entity.pick({ Id: id }), ...valuesIn(change, lookup) } };
    case 'UPDATE':
      return updateOf(change, lookup);
    case 'UNDELETE':
      return undeleteOf(change, lookup);
    case 'DELETE':
    case 'GAP_DELETE':
      return { change: 'delete', fields: restOf(change, {}, lookup) };
    case 'GAP_CREATE':
    case 'GAP_UPDATE':
    case 'GAP_UNDELETE':
      return gapOf(change, lookup);
    default:
      throw new Unreadable(`The change type ${shown(header.changeType)} is not one that the hub knows.`);
  }
}
