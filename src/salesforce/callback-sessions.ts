import type { OutboundMessageDestination } from '../config/destination.ts';
import { mayCarrySession } from '../config/sections/callback.ts';
import type { Services } from '../services/services.ts';
import { mintCallbackSession } from './sessions.ts';

/** Each new token is a write to the store, so messages share one for this part of its life, which is added to it. */
const SHARED_PART = 0.1;

/** Gives the `SessionId` for each request to a destination, if its listener may call back and the way is safe. */
export function callbackSessions(
  hub: Services,
  destination: OutboundMessageDestination,
): (() => Promise<string>) | undefined {
  const { callback, url } = destination;
  if (!callback || !mayCarrySession(url) || !mayCarrySession(hub.publicUrl)) return undefined;
  let current: { token: Promise<string>; sharedUntil: number } | undefined;

  return () => {
    const now = hub.clock.now();
    if (current && now <= current.sharedUntil) return current.token;
    const sharedUntil = now + Math.floor(callback.validFor * SHARED_PART);
    const token = mintCallbackSession(hub, destination, sharedUntil + callback.validFor);
    token.catch(() => {
      current = undefined;
    });
    current = { token, sharedUntil };
    return token;
  };
}
