import { RECORD_ID } from '../../config/destination.ts';
import type { Channel, Field, UniqueKey } from '../../model/channel.ts';
import { type FieldTypeName, readValue } from '../../model/field-types.ts';
import { asSalesforceId } from '../../model/salesforce-id.ts';
import { storedId } from '../../model/stored-id.ts';
import { InvalidValue, shown, type Value } from '../../model/values.ts';
import { keyValue } from '../../unicity/key-value.ts';
import { SalesforceError } from '../salesforce-error.ts';

export const isIdName = (name: string): boolean => name.toLowerCase() === 'id';

/** A field of the object, or its `Id`. */
export function fieldNamed(channel: Channel, name: string): Field {
  const field = isIdName(name) ? RECORD_ID : channel.fields.get(name);
  if (field) return field;
  const message = `No such column '${name.slice(0, 120)}' on entity '${channel.name}'. ${channel.fields.hint(name)}`;
  throw new SalesforceError(400, 'INVALID_FIELD', message);
}

/** The canonical value of what a caller gave for a field, or an error under `code`. */
export function valueFor({ name, type }: { name: string; type: FieldTypeName }, input: unknown, code: string): Value {
  try {
    return readValue(type, input);
  } catch (error) {
    throw error instanceof InvalidValue ? new SalesforceError(400, code, `${name} ${error.message}.`, [name]) : error;
  }
}

/** The forms in which a child may hold its parent's stored ID. */
export function idForms({ idStyle }: Channel, id: string): string[] {
  return idStyle === 'salesforce' && asSalesforceId(id.slice(0, 15)) === id ? [id, id.slice(0, 15)] : [id];
}

export function recordId(channel: Channel, input: unknown): string {
  const id = valueFor(RECORD_ID, input, 'MALFORMED_ID') as string | null;
  if (id === null) throw new SalesforceError(400, 'MISSING_ARGUMENT', 'Id not specified', ['Id']);
  if (channel.idStyle === 'uuid' || asSalesforceId(id)) return storedId(channel, id);
  const message = `An ID of ${channel.name} has 15 or 18 letters and digits, unlike ${shown(id)}.`;
  throw new SalesforceError(400, 'MALFORMED_ID', message, ['Id']);
}

/** What Salesforce calls an external ID: a declared key of one field. */
export function keyOn(channel: Channel, name: string): UniqueKey {
  const field = channel.fields.get(name)?.name;
  const key = channel.keys.find(({ fields }) => fields.length === 1 && fields[0] === field);
  if (key) return key;
  const advice = `Declare a key on that field alone under objects.${channel.name}.keys.`;
  const message = `Provided external ID field does not exist or is not accessible: ${name.slice(0, 120)}. ${advice}`;
  throw new SalesforceError(404, 'NOT_FOUND', message);
}

/** The text under which the key's index has a value. */
export function indexedValue(channel: Channel, key: UniqueKey, input: unknown): string {
  const field = fieldNamed(channel, key.fields[0] as string);
  const value = keyValue(key, { fields: { [field.name]: valueFor(field, input, 'INVALID_TYPE_ON_FIELD_IN_RECORD') } });
  if (value !== undefined) return value;
  throw new SalesforceError(400, 'MISSING_ARGUMENT', `${field.name} not specified`, [field.name]);
}

/** A key's value that was to name one record, and that several have. */
export class SeveralRecords extends SalesforceError {
  constructor(
    { fields }: UniqueKey,
    readonly ids: readonly string[],
  ) {
    const message = `${fields[0]}: more than one record found for external id field: [${ids.join(', ')}]`;
    super(300, 'DUPLICATE_EXTERNAL_ID', message, fields);
  }
}
