import { randomUUID } from 'node:crypto';
import { v5 } from 'uuid';
import type { Channel } from './channel.ts';
import { derivedSalesforceId, digestCharacters, fromBase62, toBase62, withChecksum } from './salesforce-id.ts';

const RECORD_NAMESPACE = '6f1d0c52-8a43-4b7e-9d35-0b1c7e52a9f4';

/** Makes version 7 UUIDs for one moment. The random part comes from `randomUUID`, which draws entropy in bulk. */
export function uuidsAt(time: number): () => string {
  const hex = Math.floor(time).toString(16).padStart(12, '0');
  const prefix = `${hex.slice(0, 8)}-${hex.slice(8)}-7`;
  return () => prefix + randomUUID().slice(15);
}

/** The ID of a record that was published without one. A publisher's retry has the same event ID, so it gets the same. */
export function recordIdFor(channel: Channel, eventId: string, eventIdWasSupplied: boolean): string {
  if (channel.idStyle === 'salesforce') {
    return derivedSalesforceId(channel.kind === 'event' ? 'e00' : 'a00', `${channel.name}/${eventId}`);
  }
  return eventIdWasSupplied ? v5(`${channel.name}/${eventId}`, RECORD_NAMESPACE) : eventId;
}

/** Each outbox has a random tag in its notification IDs, so that a fresh install never reuses one. */
export function newOutboxTag(): string {
  return digestCharacters(randomUUID(), 5);
}

export function notificationId(tag: string, seq: number): string {
  return withChecksum(`04l${tag}${toBase62(seq, 7)}`);
}

export function parseNotificationId(id: string): { tag: string; seq: number } | undefined {
  if (!/^04l[a-zA-Z0-9]{12}([A-Z0-5]{3})?$/.test(id)) return undefined;
  return { tag: id.slice(3, 8), seq: fromBase62(id.slice(8, 15)) };
}
