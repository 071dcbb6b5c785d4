import { Decimal } from 'decimal.js';
import { CHANGE_TYPE, NOTIFICATION_ID, RECORD_ID, REPLAY_ID, type Template } from '../config/destination.ts';
import type { Field } from '../model/channel.ts';
import { FIELD_TYPES } from '../model/field-types.ts';
import type { Value } from '../model/values.ts';
import type { Notification } from './transport.ts';

export type Writer = (notification: Notification) => string;

export function valueReader(field: Field): (notification: Notification) => Value {
  if (field === RECORD_ID) return ({ message }) => message.id ?? message.record;
  if (field === NOTIFICATION_ID) return ({ id }) => id;
  if (field === REPLAY_ID) return ({ message }) => message.replayId;
  if (field === CHANGE_TYPE) return ({ message }) => message.change;
  return ({ message }) => message.fields[field.name] ?? null;
}

/** Joins fixed text and writers. Neighbouring pieces of text are joined once, here. */
export function sequence(pieces: readonly (string | Writer)[]): Writer {
  const steps: { before: string; write: Writer }[] = [];
  let tail = '';
  for (const piece of pieces) {
    if (typeof piece !== 'string') steps.push({ before: tail, write: piece });
    tail = typeof piece === 'string' ? tail + piece : '';
  }
  return (notification) => {
    let text = '';
    for (const { before, write } of steps) text += before + write(notification);
    return text + tail;
  };
}

/** JavaScript writes a very small number with an exponent, which xsd:decimal does not allow. */
function asText(value: Value): string {
  return typeof value === 'number' && Math.abs(value) < 1e-6 ? new Decimal(value).toFixed() : String(value ?? '');
}

/** Fills a template. `protect` keeps each value from meaning anything where the text goes. Null becomes nothing. */
export function textWriter(template: Template, protect = (value: string): string => value): Writer {
  return sequence(
    template.map((part) => {
      if (typeof part === 'string') return part;
      const read = valueReader(part);
      return (notification) => protect(asText(read(notification)));
    }),
  );
}

/** A field's value as a JSON literal, with every digit. */
export function jsonWriter(field: Field): Writer {
  const read = valueReader(field);
  const { json } = FIELD_TYPES[field.type];
  return (notification) => {
    const value = read(notification);
    return value === null ? 'null' : json(value);
  };
}
