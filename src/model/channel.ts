import { FIELD_TYPES, type FieldTypeName } from './field-types.ts';
import type { Names } from './names.ts';
import type { Fields } from './values.ts';

export interface Field {
  readonly name: string;
  readonly type: FieldTypeName;
  readonly required: boolean;
  /** The destination whose listener alone may write it. */
  readonly owner?: string;
  /** For an `id` field, the object that it points to. */
  readonly references?: string;
  /** The name by which SOQL lists the records that point to one parent, where it is not the usual one. */
  readonly childList?: string;
}

export interface UniqueKey {
  readonly name: string;
  readonly fields: readonly string[];
  readonly onDuplicate: 'hold' | 'warn';
  /** Values that differ only in letter case are the same. */
  readonly ignoreCase: boolean;
  /** Spaces round a value do not count, and a value of nothing but spaces is null. */
  readonly trim: boolean;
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
