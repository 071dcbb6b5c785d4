import type { MappedField } from '../../config/sections/sources/field-mapping.ts';
import type { KafkaSource } from '../../config/sections/sources/kafka.ts';
import type { Event } from '../../model/event.ts';
import { type Fields, isPlainObject } from '../../model/values.ts';
import type { FieldMap } from '../field-map.ts';
import { originOf, sourceEvent, Unreadable } from '../source-event.ts';
import { type Circumstances, columnNamed, type Format, idFrom } from './format.ts';
import { jsonOf, type KafkaMessage, textOf } from './message.ts';

/** Whether the change's fields are less than the whole record. */
const isEdit = (change: unknown): boolean => /^(update|delete|undelete)$/i.test(String(change));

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
        const picked = this.map.pick(fields);
        const { missing } = this.map;
        partial = missing.length > 0 || undefined;
        input.fields = partial && !isEdit(input.change) ? { ...this.nullsBut(missing), ...picked } : picked;
      }
      if (isPlainObject(previous)) input.previous = this.map.pick(previous);
      input.eventId ??= eventId;
    }
    return sourceEvent(this.map.channel, input, originOf(this.source.name, place, { partial }), now);
  }

  /** The format leaves out nulls, but a field that has never come may as well be misnamed, and so stays unknown. */
  private nullsBut(missing: readonly MappedField[]): Fields {
    const unknown = new Set(missing.map(({ field }) => field));
    const known = this.map.channel.fields.all.filter((field) => !unknown.has(field));
    return Object.fromEntries(known.map(({ name }) => [name, null]));
  }

  private idIn(row: Record<string, unknown>): unknown {
    const { id } = this.source;
    if (id) return idFrom(id.map((name) => [name, row[columnNamed(row, name) ?? '']]));
    const inFields = row.Id ?? row.id ?? row.ID;
    return inFields === '' ? undefined : inFields;
  }
}
