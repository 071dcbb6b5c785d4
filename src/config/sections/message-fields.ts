import type { Channel, Field } from '../../model/channel.ts';
import { Names } from '../../model/names.ts';
import { unique } from '../../runtime/collections.ts';
import { CHANGE_TYPE, NOTIFICATION_ID, RECORD_ID, REPLAY_ID, type Template } from '../destination.ts';
import type { Resolver } from '../resolver.ts';
import { list, text } from '../settings.ts';

export const sentObject = text.describe('The object or event whose messages it takes.');
export const sentFields = list(text).optional().describe('The fields to send. By default, all.');

/** What is known of a destination before its own settings are resolved. */
export interface Basis {
  readonly name: string;
  readonly channel: Channel;
  /** Whether rules send it both deletes and other changes. */
  readonly mixesDeletes: boolean;
}

const PLACEHOLDER = /\{\{\s*([\w.]+)\s*\}\}/;

/** The record's fields, and those that the hub supplies. */
export function messageFields(channel: Channel): Names<Field> {
  return new Names([RECORD_ID, NOTIFICATION_ID, REPLAY_ID, CHANGE_TYPE, ...channel.fields.all]);
}

/** Reads text in which `{{Name}}` stands for a field's value. */
export function resolveTemplate(source: string, channel: Channel, at: Resolver): Template {
  const available = messageFields(channel);
  return source.split(PLACEHOLDER).flatMap((part, index): Template => {
    if (index % 2 === 1) return [at.find(available, part, `field of ${channel.name}`) ?? ''];
    if (part.includes('{{')) at.mistake("Each {{ must be followed by a field's name and }}, as in {{Id}}.");
    return part === '' ? [] : [part];
  });
}

export function fieldsIn(...templates: Template[]): Field[] {
  return unique(templates.flat().filter((part) => typeof part !== 'string'));
}

/** The far side takes a delete for an update, unless a field tells them apart. `fix` says how to add that field. */
export function requireDeleteMarker(basis: Basis, fields: readonly Field[], fix: string, at: Resolver): void {
  if (!basis.mixesDeletes || fields.includes(CHANGE_TYPE)) return;
  at.mistake(
    'Rules send both deletes and other changes here, and a delete looks like an update to a listener. ' +
      `${fix}, or give deletes a destination of their own.`,
  );
}
