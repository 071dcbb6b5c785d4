import { EventReader } from '../../ingest/event-reader.ts';
import type { Channel, UniqueKey } from '../../model/channel.ts';
import type { Event, Origin } from '../../model/event.ts';
import type { EventError } from '../../model/problem.ts';
import type { StoredRecord } from '../../model/record.ts';
import { isLockedTo, withoutKey } from '../../subscriber/write-backs.ts';
import { publisherOf } from '../caller.ts';
import { fieldError } from '../refusals.ts';
import { SalesforceError } from '../salesforce-error.ts';
import { type Asker, objectNamed, requireAccess, writerOf } from './access.ts';
import { indexedValue, isIdName, keyOn, recordId } from './identifiers.ts';

/** A record as a caller gave it, unchecked. Its `Id` is among its fields. */
export type Given = Readonly<Record<string, unknown>>;

/** One change that a caller may make, with the way to the record that it is for. */
export type Write = { readonly channel: Channel; readonly fields: Given } & (
  | { readonly kind: 'create' }
  | { readonly kind: 'update' | 'delete'; readonly id: string }
  | { readonly kind: 'upsert'; readonly key: UniqueKey; readonly value: string; readonly mayCreate: boolean }
);

/** The record that a write turned out to be for. One that is to be created has no `stored`, and perhaps no `id` yet. */
export interface Target {
  readonly id?: string;
  readonly stored?: StoredRecord;
}

export function writable(asker: Asker, object: string): Channel {
  const channel = objectNamed(asker, object);
  requireAccess(asker, channel, 'write');
  return channel;
}

function splitId(given: Given): { id: unknown; fields: Given } {
  const entries = Object.entries(given);
  const id = entries.find(([name, value]) => isIdName(name) && value !== null && value !== '')?.[1];
  return { id, fields: Object.fromEntries(entries.filter(([name]) => !isIdName(name))) };
}

const idRefused = (message: string): SalesforceError =>
  new SalesforceError(400, 'INVALID_FIELD_FOR_INSERT_UPDATE', message, ['Id']);

export function creating(channel: Channel, given: Given): Write {
  const { id, fields } = splitId(given);
  if (id !== undefined) throw idRefused('cannot specify Id in an insert call');
  return { kind: 'create', channel, fields };
}

/** `named` is the ID in the URL, if there is one. */
export function updating(channel: Channel, given: Given, named?: string): Write {
  const { id: inFields, fields } = splitId(given);
  const id = recordId(channel, named ?? inFields);
  if (inFields !== undefined && recordId(channel, inFields) !== id) throw idRefused("A record's Id cannot be changed.");
  return { kind: 'update', channel, id, fields };
}

export function deleting(channel: Channel, id: string): Write {
  return { kind: 'delete', channel, id: recordId(channel, id), fields: {} };
}

/** `named` is the key's value in the URL, if it is there. */
export function upserting(channel: Channel, keyField: string, given: Given, named?: string, mayCreate = true): Write {
  const { id, fields } = splitId(given);
  if (isIdName(keyField))
    return (named ?? id) === undefined ? creating(channel, given) : updating(channel, given, named);
  if (id !== undefined) throw idRefused(`An upsert by ${keyField} takes no Id.`);
  const key = keyOn(channel, keyField);
  const inFields = Object.entries(fields).find(([name]) => name.toLowerCase() === keyField.toLowerCase());
  const value = indexedValue(channel, key, named ?? inFields?.[1]);
  if (inFields && indexedValue(channel, key, inFields[1]) !== value) {
    throw new SalesforceError(400, 'INVALID_FIELD', `${keyField} differs between the URL and the body.`, key.fields);
  }
  return {
    kind: 'upsert',
    channel,
    key,
    value,
    mayCreate,
    fields: inFields ? fields : { ...fields, [keyField]: named },
  };
}

export function ownedFieldError(channel: Channel, name: string, outcome: string): SalesforceError {
  const message = `Only the listener of ${channel.fields.get(name)?.owner} may change ${name}. ${outcome}`;
  return new SalesforceError(400, 'INVALID_FIELD_FOR_INSERT_UPDATE', message, [name]);
}

/** The change event that a write is. */
export function eventOf(asker: Asker, write: Write, { id, stored }: Target): Event {
  const { kind, channel, fields } = write;
  const change = kind === 'delete' ? kind : stored ? 'update' : 'create';
  const writer = writerOf(asker, channel);
  const key = write.kind === 'upsert' ? write.key.fields[0] : undefined;
  const origin: Origin = { by: publisherOf(asker.caller), writer, merges: stored ? undefined : key };
  const reader = new EventReader(channel, origin, asker.hub.clock.now());
  const read = reader.read({ change, id, fields }, 0);
  if (!read) throw fieldError(channel, reader.errors[0] as EventError);
  const event = stored && key ? { ...read, fields: withoutKey(read.fields, key) } : read;

  const refused =
    stored &&
    channel.fields.all.find((field) => {
      const value = event.fields[field.name];
      return value !== undefined && value !== (stored.fields[field.name] ?? null) && isLockedTo(writer, field, stored);
    });
  if (refused) throw ownedFieldError(channel, refused.name, 'Nothing was saved.');
  return event;
}
