import type { Destination } from './config/destination.ts';
import { outboundMessageTransport } from './delivery/outbound-message/transport.ts';
import type { Transport } from './delivery/transport.ts';
import { ruleEventTransport } from './ingest/rule-events.ts';
import { callbackSessions } from './salesforce/callback-sessions.ts';
import { type Services, streamNamed } from './services/services.ts';

/** Picks the transport for a destination's type. */
export async function transportFor(destination: Destination, hub: Services): Promise<Transport> {
  switch (destination.type) {
    case 'outbound-message': {
      const sender = {
        organizationId: hub.config.organizationId,
        publicUrl: hub.publicUrl,
        sessionId: callbackSessions(hub, destination),
      };
      return outboundMessageTransport(destination, sender);
    }
    case 'webhook':
      return (await import('./delivery/webhook/transport.ts')).webhookTransport(destination);
    case 'soap':
      return (await import('./delivery/soap/transport.ts')).soapTransport(destination);
    case 'salesforce':
      return (await import('./delivery/salesforce/transport.ts')).salesforceTransport(destination);
    case 'email':
      return (await import('./delivery/email/transport.ts')).emailTransport(destination, hub.logger);
    case 'rule-event':
      return ruleEventTransport(destination, streamNamed(hub, destination.event.name), hub.clock);
  }
}
