import { z } from 'zod';
import type { Channel, Field } from '../../model/channel.ts';
import { Names } from '../../model/names.ts';
import { derivedSalesforceId } from '../../model/salesforce-id.ts';
import type { Client } from '../config.ts';
import { CHANGE_TYPE, type OutboundMessageDestination, RECORD_ID, REPLAY_ID } from '../destination.ts';
import type { Resolver } from '../resolver.ts';
import { apiVersion, salesforceId, section, text } from '../settings.ts';
import { callbackSchema, resolveCallback } from './callback.ts';
import { policyShape } from './delivery-policy.ts';
import { httpShape, resolveHttp, wsSecuritySchema } from './http.ts';
import { type Basis, requireDeleteMarker, sentFields, sentObject } from './message-fields.ts';

export const outboundMessageSchema = section({
  type: z.literal('outbound-message').optional(),
  ...httpShape,
  wsSecurity: wsSecuritySchema,
  object: sentObject,
  fields: sentFields,
  idField: text.optional().describe("A field to send as Id, in place of the record's own."),
  actionId: salesforceId('04k')
    .optional()
    .describe('The ActionId, which listeners may check. By default, made from the name.'),
  apiVersion: apiVersion.describe('The version in EnterpriseUrl and PartnerUrl.'),
  callback: callbackSchema.optional().describe('Lets the listener read and write records.'),
  ...policyShape,
});

export interface HubContext {
  readonly channels: Names<Channel>;
  readonly clients: readonly Client[];
  readonly organizationId: string;
}

function chooseFields(basis: Basis, names: string[] | undefined, at: Resolver): Field[] {
  const { channel, mixesDeletes } = basis;
  if (!names) return [...channel.fields.all, ...(mixesDeletes ? [CHANGE_TYPE] : [])];
  const available = new Names([RECORD_ID, REPLAY_ID, CHANGE_TYPE, ...channel.fields.all]);
  const fields = at.findAll(available, names, `field of ${channel.name}`).filter((field) => field !== RECORD_ID);
  requireDeleteMarker(basis, fields, 'Add ChangeType to these fields', at);
  return fields;
}

export function resolveOutboundMessage(
  { object: _, fields, idField, actionId, callback, ...settings }: z.output<typeof outboundMessageSchema>,
  basis: Basis,
  context: HubContext,
  at: Resolver,
): OutboundMessageDestination {
  const { name, channel } = basis;
  return {
    ...resolveHttp(settings, channel, at),
    type: 'outbound-message',
    name,
    channel,
    fields: chooseFields(basis, fields, at.at('fields')),
    idField: idField ? at.at('idField').find(channel.fields, idField, `field of ${channel.name}`) : undefined,
    callback: callback && resolveCallback(callback, { ...context, url: settings.url }, at.at('callback')),
    actionId: actionId ?? derivedSalesforceId('04k', `${context.organizationId}/${name}`),
  };
}
