import type { KafkaSource } from '../../config/sections/sources/kafka.ts';
import type { Event } from '../../model/event.ts';
import { isPlainObject } from '../../model/values.ts';
import type { FieldMap } from '../field-map.ts';
import { originOf, sourceEvent, Unreadable } from '../source-event.ts';
import { type Circumstances, columnNamed, type Format, idFrom } from './format.ts';
import { jsonOf, type KafkaMessage, textOf } from './message.ts';

/** One event a message, as the publish call takes it. */
export class NativeFormat implements Format {
  constructor(
    private readonly source: KafkaSource,
    private readonly map: FieldMap,
  ) {}

  read({ value }: KafkaMessage, { place, eventId, now }: Circumstances): Event | undefined {
    if (!value) return undefined;
    const input = jsonOf(textOf(value, 'value'), 'value');
    let partial: true | undefined;
    if (isPlainObject(input)) {
      if ('op' in input || 'payload' in input) {
        throw new Unreadable("This looks like one of Debezium's messages. If it is, set format: debezium.");
      }
      const { fields, previous } = input;
      if (isPlainObject(fields)) {
        input.id ??= this.idIn(fields);
        input.fields = this.map.pick(fields);
        // This format leaves out nulls. But a name in `map` that has never come is more likely a mistake.
        partial = this.map.lacksStated || undefined;
      }
      if (isPlainObject(previous)) input.previous = this.map.pick(previous);
      input.eventId ??= eventId;
    }
    return sourceEvent(this.map.channel, input, originOf(this.source.name, place, { partial }), now);
  }

  private idIn(row: Record<string, unknown>): unknown {
    const { id } = this.source;
    if (id) return idFrom(id.map((name) => [name, row[columnNamed(row, name) ?? '']]));
    const inFields = row.Id ?? row.id ?? row.ID;
    return inFields === '' ? undefined : inFields;
  }
}
