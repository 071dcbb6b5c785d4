import type { KafkaSource } from '../../config/sections/sources/kafka.ts';
import type { Channel } from '../../model/channel.ts';
import { hash52 } from '../../model/hash.ts';
import type { Fields } from '../../model/values.ts';
import type { FieldMaps } from '../field-map.ts';
import { readingOf, Unreadable } from '../source-event.ts';
import type { Reading } from '../source-type.ts';
import { DebeziumFormat } from './debezium.ts';
import type { Format } from './format.ts';
import { type KafkaMessage, keepMessage } from './message.ts';
import { NativeFormat } from './native.ts';

/** Tells one topic from others, and from earlier ones of its name. */
export function lifeOf(topic: string, id: string | undefined): string {
  return hash52(`${topic} ${id}`).toString(36);
}

/** Says what a topic's messages mean, in the source's format. */
export class Interpreter {
  readonly channel: Channel;
  private readonly format: Format;

  constructor(
    private readonly source: KafkaSource,
    maps: FieldMaps,
  ) {
    this.channel = source.mappings[0].channel;
    this.format = new (source.format === 'native' ? NativeFormat : DebeziumFormat)(source, maps.of(this.channel));
  }

  read(message: KafkaMessage, life: string, part: string, now: number, inherited?: Fields): Reading {
    const { offset, time, fault } = message;
    const place = { part, offset };
    // The time tells apart two messages that have had one offset, where a broker lost the first.
    const eventId = `${this.source.name}-${life}-${part}-${offset}-${time.toString(36)}`;
    return readingOf(
      place,
      () => keepMessage(message, life),
      () => {
        if (fault) throw new Unreadable(fault);
        const event = this.format.read(message, { place, eventId, now, inherited });
        return { channel: this.channel, events: event ? [event] : [] };
      },
    );
  }

  /** The ID of the record whose last values the message needs. */
  inheritsFrom(message: KafkaMessage): string | undefined {
    try {
      return this.format.inheritsFrom?.(message);
    } catch {
      // Reading it will meet the same fault, and keep the message with the reason.
      return undefined;
    }
  }
}
