import type { Client } from '../config/config.ts';
import type { Destination } from '../config/destination.ts';
import { derivedSalesforceId } from '../model/salesforce-id.ts';

/** Who a request is from: a client, or a listener with the `SessionId` of a message to its destination. */
export type Caller =
  | { readonly client: Client; readonly destination?: undefined }
  | { readonly client?: undefined; readonly destination: Destination };

export function nameOf({ client, destination }: Caller): string {
  return (client ?? destination).name;
}

/** The `origin.by` of what the caller publishes. */
export function publisherOf(caller: Caller): string {
  return `${caller.client ? 'client' : 'destination'}:${nameOf(caller)}`;
}

/** The Salesforce user that stands for a publisher such as `client:crm`. */
export function userIdOf(publisher: string): string {
  return derivedSalesforceId('005', publisher);
}

/** A callback session has neither right. */
export function hasRight({ client }: Caller, right: 'publish' | 'subscribe', channel: string): boolean {
  return client?.[right].has(channel) ?? false;
}
