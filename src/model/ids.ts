import { randomFillSync, randomUUID } from 'node:crypto';
import { v5 } from 'uuid';
import type { Channel } from './channel.ts';
import { derivedSalesforceId, digestCharacters, fromBase62, toBase62, withChecksum } from './salesforce-id.ts';

const RECORD_NAMESPACE = '6f1d0c52-8a43-4b7e-9d35-0b1c7e52a9f4';

const HEX = Buffer.from('0123456789abcdef');
const RANDOM_PLACES = [15, 16, 17, 20, 21, 22, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35];
const entropy = Buffer.alloc(19 * 1024);
let used = entropy.length;
const text = Buffer.from('00000000-0000-7000-8000-000000000000');
let textTime = 0;

/** A version 7 UUID. The uuid package draws entropy for each, which costs as much as storing a record. */
export function uuidAt(time: number): string {
  if (time !== textTime) {
    const hex = Math.floor(time).toString(16).padStart(12, '0');
    text.write(`${hex.slice(0, 8)}-${hex.slice(8)}`);
    textTime = time;
  }
  if (used === entropy.length) {
    randomFillSync(entropy);
    used = 0;
  }
  for (const place of RANDOM_PLACES) text[place] = HEX[(entropy[used++] as number) & 15] as number;
  text[19] = HEX[8 + ((entropy[used++] as number) & 3)] as number;
  return text.toString('latin1');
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

/**
 * Gives the messages after `lastSeq` a new tag, since the hub that a backup came from may have used their seqs. Tags are
 * kept newest first, each earlier one behind its last seq: `Nw3xQ 120 a81Kp`.
 */
export function renewTags(tags: string, lastSeq: number): string {
  return `${newOutboxTag()} ${lastSeq} ${tags}`;
}

/** Which of an outbox's tags a message has. */
export function tagOf(tags: string, seq: number): string {
  if (!tags.includes(' ')) return tags;
  const parts = tags.split(' ');
  let index = 0;
  while (seq <= Number(parts[index + 1])) index += 2;
  return parts[index] as string;
}

export function notificationId(tags: string, seq: number): string {
  return withChecksum(`04l${tagOf(tags, seq)}${toBase62(seq, 7)}`);
}

export function parseNotificationId(id: string): { tag: string; seq: number } | undefined {
  if (!/^04l[a-zA-Z0-9]{12}([A-Z0-5]{3})?$/.test(id)) return undefined;
  return { tag: id.slice(3, 8), seq: fromBase62(id.slice(8, 15)) };
}
