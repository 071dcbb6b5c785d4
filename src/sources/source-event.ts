import { EventReader } from '../ingest/event-reader.ts';
import type { Channel } from '../model/channel.ts';
import type { Event, Origin } from '../model/event.ts';
import { messageOf } from '../model/problem.ts';
import type { NotUnderstood, Place, Reading, Understood } from './source-type.ts';

/** Why a message cannot be read, as whole sentences. */
export class Unreadable extends Error {}

export const publisherOf = (source: string): string => `source:${source}`;

export function originOf(source: string, { part, offset }: Place, more?: Omit<Origin, 'by' | 'position'>): Origin {
  return { by: publisherOf(source), position: `${part}@${offset}`, ...more };
}

export function placeOf({ position = '' }: Origin): Place {
  const cut = position.lastIndexOf('@');
  return { part: position.slice(0, cut), offset: Number(position.slice(cut + 1)) };
}

/**
 * Checks an event in the form that the publish call takes, or throws `Unreadable`. Give it an `eventId` that is the same
 * whenever the message is read, so that reading it again has no second effect.
 */
export function sourceEvent(channel: Channel, input: unknown, origin: Origin, time: number): Event {
  const reader = new EventReader(channel, origin, time);
  const event = reader.read(input, 0);
  if (event) return event;
  const faults = reader.errors.slice(0, 5).map(({ message }) => message);
  throw new Unreadable(faults.join(' '));
}

/** Runs `read`. Whatever that throws, the message is kept with the reason, so that one message never stops a source. */
export function readingOf({ part, offset }: Place, body: () => string, read: () => Understood): Reading {
  try {
    return read();
  } catch (error) {
    return { part, offset, reason: messageOf(error), body: body() } satisfies NotUnderstood;
  }
}
