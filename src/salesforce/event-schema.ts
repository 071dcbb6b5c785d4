import { hash } from 'node:crypto';
import type { Channel } from '../model/channel.ts';
import type { FieldTypeName } from '../model/field-types.ts';

type Member = { readonly name: string; readonly type: unknown; readonly default?: null };

interface AvroRecord {
  readonly name: string;
  readonly namespace?: string;
  readonly type: 'record';
  readonly fields: readonly Member[];
}

const NAMESPACE = 'com.sforce.eventbus';
const AVRO_TYPES: Readonly<Record<FieldTypeName, string>> = {
  text: 'string',
  number: 'double',
  integer: 'long',
  boolean: 'boolean',
  date: 'long',
  datetime: 'long',
  id: 'string',
};
/** In JSON, dates are ISO text. */
const JSON_TYPES = { ...AVRO_TYPES, date: 'string', datetime: 'string' };

function record(name: string, members: Readonly<Record<string, unknown>>): AvroRecord {
  return { name, type: 'record', fields: Object.entries(members).map(([name, type]) => ({ name, type })) };
}

const TEXTS = { type: 'array', items: 'string' };
const CHANGE_HEADER = record('ChangeEventHeader', {
  entityName: 'string',
  recordIds: TEXTS,
  changeType: { type: 'enum', name: 'ChangeType', symbols: ['CREATE', 'UPDATE', 'DELETE', 'UNDELETE'] },
  changeOrigin: 'string',
  transactionKey: 'string',
  sequenceNumber: 'int',
  commitTimestamp: 'long',
  commitNumber: 'long',
  commitUser: 'string',
  changedFields: TEXTS,
});

/** The name of a channel's events: `Order_Event__e`, `AccountChangeEvent`, or `Employee__ChangeEvent` for `Employee__c`. */
export function streamedName({ kind, name }: Channel): string {
  return kind === 'event' ? name : `${name.replace(/__c$/, '__')}ChangeEvent`;
}

function payloadSchemaOf(channel: Channel, types: typeof AVRO_TYPES): AvroRecord {
  const supplied =
    channel.kind === 'event'
      ? { CreatedDate: types.datetime, CreatedById: 'string' }
      : { ChangeEventHeader: CHANGE_HEADER };
  const head = record(streamedName(channel), supplied);
  const declared = channel.fields.all
    .filter(({ name }) => !(name in supplied))
    .map(({ name, type }) => ({ name, type: ['null', types[type]], default: null }));
  return { ...head, namespace: NAMESPACE, fields: [...head.fields, ...declared] };
}

export function avroSchemaOf(channel: Channel): AvroRecord {
  return payloadSchemaOf(channel, AVRO_TYPES);
}

/** The schema of an event as CometD delivers it. */
export function envelopeSchemaOf(channel: Channel): AvroRecord {
  const payload = { ...payloadSchemaOf(channel, JSON_TYPES), name: 'payload' };
  const data = record('data', { schema: 'string', payload, event: record('event', { replayId: 'long' }) });
  return { ...record(streamedName(channel), { data, channel: 'string' }), namespace: NAMESPACE };
}

/** It changes when the channel's fields do. */
export function schemaIdOf(channel: Channel): string {
  return hash('md5', JSON.stringify(avroSchemaOf(channel)), 'base64url');
}
