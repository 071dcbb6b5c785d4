import type { Event } from '../../model/event.ts';
import { readId } from '../../model/field-types.ts';
import { type Fields, InvalidValue } from '../../model/values.ts';
import { Unreadable } from '../source-event.ts';
import type { Place } from '../source-type.ts';
import type { KafkaMessage } from './message.ts';

export interface Circumstances {
  readonly place: Place;
  /** An event ID that only this message has, whenever it is read. */
  readonly eventId: string;
  readonly now: number;
  /** The last values of the record whose key this message changes. */
  readonly inherited?: Fields;
}

/** How the messages of a topic are written. */
export interface Format {
  /** Gives nothing for a message that has no effect. Throws `Unreadable`. */
  read(message: KafkaMessage, circumstances: Circumstances): Event | undefined;
  /** The ID of the record whose last values the message needs. */
  inheritsFrom?(message: KafkaMessage): string | undefined;
}

/** The row's own spelling of a name that may be in any letter case. */
export function columnNamed(row: Readonly<Record<string, unknown>>, name: string): string | undefined {
  if (Object.hasOwn(row, name)) return name;
  return Object.keys(row).find((column) => column.toLowerCase() === name.toLowerCase());
}

/** Several parts are joined with `|`. Escapes keep different keys from making one ID. */
export function idFrom(parts: readonly (readonly [name: string, value: unknown])[]): string {
  const texts = parts.map(([name, value]) => {
    if (value === undefined || value === null) throw new Unreadable(`There is no ${name}, of which the ID is made.`);
    try {
      return readId(typeof value === 'boolean' ? String(value) : value);
    } catch (error) {
      throw error instanceof InvalidValue ? new Unreadable(`The ID's ${name} ${error.message}.`) : error;
    }
  });
  return texts.length === 1 ? (texts[0] as string) : texts.map((text) => text.replace(/[|\\]/g, '\\$&')).join('|');
}
