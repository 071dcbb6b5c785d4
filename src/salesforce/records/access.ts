import type { OutboundMessageDestination } from '../../config/destination.ts';
import type { Channel } from '../../model/channel.ts';
import { Names } from '../../model/names.ts';
import { shown } from '../../model/values.ts';
import type { Services } from '../../services/services.ts';
import { type Caller, hasRight, nameOf } from '../caller.ts';
import type { Access } from '../describe.ts';
import { SalesforceError } from '../salesforce-error.ts';

/** Who asks, and of which hub. A REST request and a SOAP call are each one. */
export interface Asker {
  readonly hub: Services;
  readonly caller: Caller;
}

/** The destinations whose listener the caller is. */
export function destinationsOf({ hub, caller }: Asker): OutboundMessageDestination[] {
  return (caller.destination ? [caller.destination] : hub.config.destinations.all)
    .filter((destination) => destination.type === 'outbound-message')
    .filter(({ callback }) => !caller.client || callback?.client === caller.client.name);
}

export function accessTo(asker: Asker, { name }: Channel): Access {
  const destinations = destinationsOf(asker);
  return {
    read: hasRight(asker.caller, 'subscribe', name) || destinations.some(({ callback }) => callback?.read.has(name)),
    write: hasRight(asker.caller, 'publish', name) || destinations.some(({ callback }) => callback?.write.has(name)),
  };
}

/** The destination as whose listener the caller writes an object's records, if any. */
export function writerOf(asker: Asker, { name }: Channel): string | undefined {
  const destinations = destinationsOf(asker);
  return (destinations.find(({ callback }) => callback?.write.has(name)) ?? destinations[0])?.name;
}

export function requireAccess(asker: Asker, channel: Channel, right: keyof Access): void {
  if (accessTo(asker, channel)[right]) return;
  const name = nameOf(asker.caller);
  const setting = asker.caller.client
    ? `clients.${name}.${right === 'read' ? 'subscribe' : 'publish'}`
    : `destinations.${name}.callback.${right}`;
  const message = `${name} may not ${right} ${channel.name}. Add it to ${setting} in the config.`;
  throw new SalesforceError(403, 'INSUFFICIENT_ACCESS', message);
}

export function objectsFor(asker: Asker, ...rights: (keyof Access)[]): Channel[] {
  return asker.hub.config.channels.all.filter(
    (channel) => channel.kind === 'object' && rights.some((right) => accessTo(asker, channel)[right]),
  );
}

export function objectNamed(asker: Asker, name: string): Channel {
  const channel = asker.hub.config.channels.get(name);
  if (channel?.kind === 'object') return channel;
  const hint = channel
    ? 'It is a platform event, which has no records.'
    : new Names(objectsFor(asker, 'read', 'write')).hint(name);
  throw new SalesforceError(400, 'INVALID_TYPE', `sObject type ${shown(name)} is not supported. ${hint}`);
}
