import { z } from 'zod';
import { didYouMean } from '../../model/names.ts';
import { isPlainObject, shown } from '../../model/values.ts';
import type { DeclaredDestination } from '../destination.ts';
import type { Resolver } from '../resolver.ts';
import { label, named } from '../settings.ts';
import { emailSchema, resolveEmail } from './email.ts';
import { type HubContext, outboundMessageSchema, resolveOutboundMessage } from './outbound-message.ts';

export { salesforceId } from './outbound-message.ts';

const TYPES = ['outbound-message', 'email'];

const destinationSchema = z.discriminatedUnion('type', [outboundMessageSchema, emailSchema], {
  error: ({ input }) =>
    isPlainObject(input)
      ? `${shown(input.type)} is not allowed here. ${didYouMean(String(input.type), TYPES)}`
      : undefined,
});

export const destinationsSchema = named(label, destinationSchema);

export interface DestinationContext extends HubContext {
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
      case 'email':
        return resolveEmail(settings, basis, here);
      default:
        return resolveOutboundMessage(settings, basis, context, here);
    }
  });
}
