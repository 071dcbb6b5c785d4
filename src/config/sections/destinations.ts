import type { z } from 'zod';
import type { DeclaredDestination } from '../destination.ts';
import type { Resolver } from '../resolver.ts';
import { label, named, oneOf } from '../settings.ts';
import { emailSchema, resolveEmail } from './email.ts';
import { type HubContext, outboundMessageSchema, resolveOutboundMessage } from './outbound-message.ts';
import { resolveSalesforce, salesforceSchema } from './salesforce.ts';
import { resolveSoap, soapSchema } from './soap.ts';
import { resolveWebhook, webhookSchema } from './webhook.ts';

export const destinationsSchema = named(
  label,
  oneOf({
    'outbound-message': outboundMessageSchema,
    webhook: webhookSchema,
    soap: soapSchema,
    salesforce: salesforceSchema,
    email: emailSchema,
  }),
);

interface DestinationContext extends HubContext {
  /** Whether rules send both deletes and other changes to a destination. */
  mixesDeletes(destination: string): boolean;
}

export function resolveDestinations(
  raw: z.output<typeof destinationsSchema>,
  context: DestinationContext,
  at: Resolver,
): DeclaredDestination[] {
  return at.each(raw, (name, settings, here): DeclaredDestination | undefined => {
    const channel = here.at('object').find(context.channels, settings.object, 'object or event');
    if (!channel) return undefined;
    const basis = { name, channel, mixesDeletes: context.mixesDeletes(name) };
    switch (settings.type) {
      case 'webhook':
        return resolveWebhook(settings, basis, here);
      case 'soap':
        return resolveSoap(settings, basis, here);
      case 'salesforce':
        return resolveSalesforce(settings, basis, here);
      case 'email':
        return resolveEmail(settings, basis, here);
      default:
        return resolveOutboundMessage(settings, basis, context, here);
    }
  });
}
