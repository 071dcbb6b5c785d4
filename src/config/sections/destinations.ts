import { z } from 'zod';
import type { Channel, Field } from '../../model/channel.ts';
import { Names } from '../../model/names.ts';
import { asSalesforceId, derivedSalesforceId } from '../../model/salesforce-id.ts';
import { CHANGE_TYPE, type Client, type OutboundMessageDestination, REPLAY_ID } from '../config.ts';
import type { Resolver } from '../resolver.ts';
import { httpUrl, label, list, named, section, text } from '../settings.ts';
import { callbackSchema, resolveCallback } from './callback.ts';
import { policyShape } from './delivery-policy.ts';

export function salesforceId(prefix: string): z.ZodType<string, string> {
  return z
    .string()
    .refine(
      (id) => id.startsWith(prefix) && asSalesforceId(id),
      `Must be 15 or 18 letters and digits, starting ${prefix}.`,
    )
    .transform((id) => asSalesforceId(id) as string);
}

const outboundMessage = section({
  type: z.enum(['outbound-message']).default('outbound-message'),
  url: httpUrl,
  object: text,
  fields: list(text).optional(),
  idField: text.optional(),
  actionId: salesforceId('04k').optional(),
  apiVersion: z
    .string()
    .regex(/^\d+\.0$/, 'Must be a version such as 66.0.')
    .default('66.0'),
  callback: callbackSchema.optional(),
  ...policyShape,
});

export const destinationsSchema = named(label, outboundMessage);

const ID: Field = { name: 'Id', type: 'id', required: true };

export interface DestinationContext {
  readonly channels: Names<Channel>;
  readonly clients: readonly Client[];
  readonly organizationId: string;
  /** Whether rules send both deletes and other changes to a destination. */
  mixesDeletes(destination: string): boolean;
}

/** A listener takes a delete for an update, unless a field tells them apart. */
function chooseFields(channel: Channel, names: string[] | undefined, needsMarker: boolean, at: Resolver): Field[] {
  if (!names) return [...channel.fields.all, ...(needsMarker ? [CHANGE_TYPE] : [])];
  const available = new Names([ID, REPLAY_ID, CHANGE_TYPE, ...channel.fields.all]);
  const fields = at.findAll(available, names, `field of ${channel.name}`).filter((field) => field !== ID);
  if (needsMarker && !fields.includes(CHANGE_TYPE)) {
    at.mistake(
      'Rules send both deletes and other changes here, and a delete looks like an update to a listener. ' +
        'Add ChangeType to these fields, or give deletes a destination of their own.',
    );
  }
  return fields;
}

export function resolveDestinations(
  raw: z.output<typeof destinationsSchema>,
  context: DestinationContext,
  at: Resolver,
): OutboundMessageDestination[] {
  return at.each(raw, (name, { object, fields, idField, actionId, callback, ...settings }, here) => {
    const channel = here.at('object').find(context.channels, object, 'object or event');
    if (!channel) return undefined;
    return {
      ...settings,
      name,
      channel,
      fields: chooseFields(channel, fields, context.mixesDeletes(name), here.at('fields')),
      idField: idField ? here.at('idField').find(channel.fields, idField, `field of ${channel.name}`) : undefined,
      callback: callback && resolveCallback(callback, { ...context, url: settings.url }, here.at('callback')),
      actionId: actionId ?? derivedSalesforceId('04k', `${context.organizationId}/${name}`),
    };
  });
}
