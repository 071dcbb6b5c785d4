import { RECORD_ID } from '../config/destination.ts';
import type { Channel, Field } from '../model/channel.ts';
import { MAX_EVENT_BYTES } from '../model/event.ts';
import { FIELD_TYPES, type FieldTypeName, MAX_ID_LENGTH } from '../model/field-types.ts';

/** What a caller may do with a channel. */
export interface Access {
  readonly read: boolean;
  readonly write: boolean;
}

interface FieldDescription {
  readonly name: string;
  readonly label: string;
  readonly type: string;
  readonly soapType: string;
  readonly length: number;
  readonly custom: boolean;
  readonly nillable: boolean;
  readonly createable: boolean;
  readonly updateable: boolean;
  readonly filterable: boolean;
  readonly sortable: boolean;
  readonly externalId: boolean;
  readonly idLookup: boolean;
  readonly unique: boolean;
  readonly referenceTo: readonly string[];
  readonly relationshipName: string | null;
  readonly picklistValues: readonly never[];
}

interface ChannelSummary {
  readonly name: string;
  readonly label: string;
  readonly labelPlural: string;
  readonly keyPrefix: string | null;
  readonly custom: boolean;
  readonly createable: boolean;
  readonly updateable: boolean;
  readonly deletable: boolean;
  readonly queryable: boolean;
  readonly retrieveable: boolean;
  readonly urls: Readonly<Record<string, string>>;
}

interface ChannelDescription extends ChannelSummary {
  readonly fields: readonly FieldDescription[];
  readonly childRelationships: readonly { childSObject: string; field: string; relationshipName: string }[];
}

/** How SOQL reaches along `id` fields. */
export interface Relationships {
  nameOf(field: Field): string | null;
  readonly children: ChannelDescription['childRelationships'];
}

const TYPES: Readonly<Record<FieldTypeName, readonly [type: string, length: number]>> = {
  text: ['string', MAX_EVENT_BYTES],
  number: ['double', 0],
  integer: ['long', 0],
  boolean: ['boolean', 0],
  date: ['date', 0],
  datetime: ['datetime', 0],
  id: ['reference', MAX_ID_LENGTH],
};

const EVENT_FIELDS: readonly Field[] = [
  { name: 'ReplayId', type: 'text', required: false },
  { name: 'CreatedDate', type: 'datetime', required: true },
  { name: 'CreatedById', type: 'id', required: true },
  { name: 'EventUuid', type: 'text', required: true },
];

const labelOf = (name: string): string => name.replace(/__[a-z]$/, '').replaceAll('_', ' ');

/** An entry of the global describe. `version` is such as `66.0`. */
export function summarise({ kind, name, idStyle }: Channel, { read, write }: Access, version: string): ChannelSummary {
  const isObject = kind === 'object';
  const sobject = `/services/data/v${version}/sobjects/${name}`;
  const more: ChannelSummary['urls'] = isObject
    ? { rowTemplate: `${sobject}/{ID}` }
    : { eventSchema: `${sobject}/eventSchema` };
  return {
    name,
    label: labelOf(name),
    labelPlural: labelOf(name),
    keyPrefix: isObject ? (idStyle === 'salesforce' ? 'a00' : null) : 'e00',
    custom: /__[ce]$/.test(name),
    createable: write,
    updateable: isObject && write,
    deletable: isObject && write,
    queryable: isObject && read,
    retrieveable: isObject && read,
    urls: { sobject, describe: `${sobject}/describe`, ...more },
  };
}

/** An object or an event type as Salesforce describes one, for REST and for SOAP. */
export function describe(
  channel: Channel,
  access: Access,
  version: string,
  relationships?: Relationships,
): ChannelDescription {
  const isObject = channel.kind === 'object';
  const keyFields = new Set(channel.keys.flatMap(({ fields }) => (fields.length === 1 ? fields : [])));
  const supplied = isObject ? [RECORD_ID] : EVENT_FIELDS.filter(({ name }) => !channel.fields.get(name));
  const fields = [...supplied, ...channel.fields.all].map((field): FieldDescription => {
    const { name } = field;
    const [type, length] = TYPES[field.type];
    const createable = access.write && !supplied.includes(field);
    return {
      name,
      label: labelOf(name),
      type: field === RECORD_ID ? 'id' : type,
      soapType: field.type === 'id' ? 'tns:ID' : FIELD_TYPES[field.type].xsd,
      length,
      custom: name.endsWith('__c'),
      nillable: !field.required,
      createable,
      updateable: createable && isObject,
      filterable: isObject,
      sortable: isObject,
      externalId: keyFields.has(name),
      idLookup: field === RECORD_ID || keyFields.has(name),
      unique: keyFields.has(name),
      referenceTo: field.references ? [field.references] : [],
      relationshipName: (field.references && relationships?.nameOf(field)) || null,
      picklistValues: [],
    };
  });
  return { ...summarise(channel, access, version), fields, childRelationships: relationships?.children ?? [] };
}
