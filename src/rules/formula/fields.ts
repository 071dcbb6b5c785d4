import type { Channel, Field } from '../../model/channel.ts';
import { type FieldTypeName, readValue } from '../../model/field-types.ts';
import type { Value } from '../../model/values.ts';
import type { FieldReference, FormulaType } from './expression.ts';
import { FormulaError } from './formula.ts';
import { converted } from './term.ts';

const ID: Field = { name: 'Id', type: 'id', required: true };

export function formulaType(type: FieldTypeName): FormulaType {
  return type === 'integer' ? 'number' : type;
}

export function resolveField(channel: Channel, { name, position }: FieldReference): Field {
  const field = name.toLowerCase() === 'id' ? ID : channel.fields.get(name);
  if (field) return field;
  throw new FormulaError(explainUnknown(channel, name), position);
}

function explainUnknown(channel: Channel, name: string): string {
  if (name.startsWith('$')) return `${name} is not supported: a formula has no global variables.`;
  if (name.includes('.')) return `${name} is not supported: a formula reads only the fields of ${channel.name}.`;
  if (/^(today|now|isnew)$/i.test(name)) return `${name} is a function. Write ${name}().`;
  return `${channel.name} has no field ${name}. ${channel.fields.hint(name)}`;
}

const ISO_DATE = /^\d{4}-\d\d-\d\d$/;
const ISO_TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3,9}Z$/;

/**
 * Makes a stored value safe to compute with, since it may date from before its field's type was changed.
 * A blank boolean is false, as a Salesforce checkbox is.
 */
export function storedValueReader({ name, type }: Field): (value: Value) => Value {
  const reread = (value: Value): Value =>
    converted(`The stored value of ${name}`, () => readValue(type === 'integer' ? 'number' : type, value));
  switch (type) {
    case 'text':
    case 'id':
      return (value) => (value === null ? null : String(value));
    case 'number':
    case 'integer':
      return (value) => (typeof value === 'number' ? value : reread(value));
    case 'boolean':
      return (value) => (typeof value === 'boolean' ? value : (reread(value) ?? false));
    case 'date':
      return (value) => (ISO_DATE.test(value as string) ? value : reread(value));
    case 'datetime':
      return (value) => (ISO_TIME.test(value as string) ? value : reread(value));
  }
}
