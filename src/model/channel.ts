import { FIELD_TYPES, type FieldTypeName } from './field-types.ts';
import type { Names } from './names.ts';
import type { Fields } from './values.ts';

export interface Field {
  readonly name: string;
  readonly type: FieldTypeName;
  readonly required: boolean;
}

export interface UniqueKey {
  readonly name: string;
  readonly fields: readonly string[];
  readonly onDuplicate: 'hold' | 'warn';
}

/** An object, whose events change records, or a platform event type, whose events stand alone. */
export interface Channel {
  readonly kind: 'object' | 'event';
  readonly name: string;
  readonly fields: Names<Field>;
  readonly idStyle: 'uuid' | 'salesforce';
  readonly keys: readonly UniqueKey[];
  /** Platform events with the same value in this field are delivered in order. */
  readonly orderBy?: string;
}

/** Fields as a JSON object in which long numbers are numbers, with every digit. */
export function fieldsJson(channel: Channel, fields: Fields): string {
  const members = Object.entries(fields).map(([name, value]) => {
    const type = FIELD_TYPES[channel.fields.get(name)?.type ?? 'text'];
    return `"${name}":${value === null ? 'null' : type.json(value)}`;
  });
  return `{${members.join(',')}}`;
}
