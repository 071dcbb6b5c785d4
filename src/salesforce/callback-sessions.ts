import type { OutboundMessageDestination } from '../config/destination.ts';
import type { Services } from '../operations/services.ts';

/** Gives the `SessionId` for each request to a destination, if its listener may call back. */
export function callbackSessions(
  _hub: Services,
  _destination: OutboundMessageDestination,
): (() => Promise<string>) | undefined {
  return undefined;
}
