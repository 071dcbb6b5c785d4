import type { KafkaSource } from '../../config/sections/sources/kafka.ts';
import type { Event } from '../../model/event.ts';
import { type FieldTypeName, readValue } from '../../model/field-types.ts';
import { hash52 } from '../../model/hash.ts';
import { type Fields, InvalidValue, isPlainObject, shown, type Value } from '../../model/values.ts';
import type { FieldMap } from '../field-map.ts';
import { originOf, sourceEvent, Unreadable } from '../source-event.ts';
import { ConnectJson, type Described, fieldSchema, type Schema } from './connect-json.ts';
import { positionOf, versionOf } from './debezium-position.ts';
import { isUnchanged, mayHaveUnchanged } from './debezium-toast.ts';
import { columnValue } from './debezium-values.ts';
import { type Circumstances, columnNamed, type Format, idFrom } from './format.ts';
import type { KafkaMessage } from './message.ts';

interface Row {
  readonly columns: Readonly<Record<string, unknown>>;
  readonly schema?: Schema;
}

const OLD_KEY = '__debezium.oldkey';
const LONGEST_PREVIOUS = 1000;
const NO_ROW: Row = { columns: {} };

const rowOf = ({ payload, schema }: Described): Row => (isPlainObject(payload) ? { columns: payload, schema } : NO_ROW);

/** Debezium's change events, as Kafka Connect's JSON converter writes them. */
export class DebeziumFormat implements Format {
  private readonly keys = new ConnectJson('key');
  private readonly values = new ConnectJson('value');

  constructor(
    private readonly source: KafkaSource,
    private readonly map: FieldMap,
  ) {}

  read(message: KafkaMessage, circumstances: Circumstances): Event | undefined {
    const { payload, schema } = message.value ? this.values.read(message.value) : { payload: null };
    if (payload === null) return this.readTombstone(message, circumstances);
    if (!isPlainObject(payload) || typeof payload.op !== 'string') {
      throw new Unreadable(
        "The value has no op, so it is not Debezium's envelope. Remove any transform that flattens it.",
      );
    }
    const { op, source } = payload;
    if (op === 'm') return undefined;
    if (op === 't') {
      throw new Unreadable(
        'The table was truncated, and the hub still has its records. Publish their deletes, if any are wanted, and discard this.',
      );
    }
    if (!['c', 'u', 'd', 'r'].includes(op)) throw new Unreadable(`Debezium has no op ${shown(op)}.`);
    const row = (name: string): Row => rowOf({ payload: payload[name], schema: fieldSchema(schema, name) });
    const [before, after] = [row('before'), row('after')];
    if (op !== 'd' && after === NO_ROW) throw new Unreadable('The change has no row in after.');

    const { channel } = this.map;
    const isObject = channel.kind === 'object';
    if (!isObject && op === 'u')
      throw new Unreadable(`${channel.name} is a platform event, which only an insert makes.`);
    if (op !== 'd') this.map.expect(Object.keys(after.columns));
    if (!isObject && op !== 'c') return undefined;

    const keyless = !isObject && !message.key && !this.source.id;
    const id = keyless ? undefined : this.idOf(message.key, op === 'd' ? withoutFillers(before) : after);
    const position = id === undefined ? undefined : positionOf(source, op);
    const eventId = position
      ? `${this.source.name}-${op}-${position}-${hash52(id ?? '').toString(36)}`
      : circumstances.eventId;
    const fields = op === 'd' ? undefined : this.fieldsOf(after, circumstances.inherited);
    const input = {
      // An insert is an upsert, since a snapshot may have shown its row already.
      change: !isObject ? 'create' : op === 'd' ? 'delete' : op === 'r' ? 'snapshot' : 'upsert',
      id,
      eventId,
      fields,
      // Even when empty, this makes it an update of a record that the hub has not met.
      previous: op === 'u' ? this.previousOf(before) : undefined,
    };
    const partial = (fields && Object.keys(fields).length < this.map.mapping.fields.length) || undefined;
    const origin = originOf(this.source.name, circumstances.place, { partial, reconciles: op === 'r' || undefined });
    // Checking so long a number would cost more than all the fields.
    return Object.assign(sourceEvent(channel, input, origin, circumstances.now), { version: versionOf(source, op) });
  }

  /** The create that follows a change of key has placeholders for the long values, which the old key's record has. */
  inheritsFrom({ headers, value }: KafkaMessage): string | undefined {
    const oldKey = headers?.get(OLD_KEY);
    if (!oldKey || !value || this.map.channel.kind !== 'object') return undefined;
    const { payload } = this.values.read(value);
    const after = rowOf({ payload: isPlainObject(payload) && payload.after });
    return mayHaveUnchanged(after.columns) ? this.idOf(oldKey, after) : undefined;
  }

  /** A tombstone only echoes the delete before it, unless compaction has removed that. */
  private readTombstone({ key, afterGap }: KafkaMessage, { place, eventId, now }: Circumstances): Event | undefined {
    const { channel } = this.map;
    if (!afterGap || !key || channel.kind !== 'object') return undefined;
    const input = { change: 'delete', id: this.idOf(key, NO_ROW), eventId };
    return sourceEvent(channel, input, originOf(this.source.name, place), now);
  }

  private decoded({ columns, schema }: Row, column: string, type: FieldTypeName): unknown {
    try {
      return columnValue(columns[column], fieldSchema(schema, column), type, this.source.decimals);
    } catch (error) {
      throw error instanceof InvalidValue ? new Unreadable(`The column ${column} ${error.message}.`) : error;
    }
  }

  private idOf(keyBytes: Buffer | null, row: Row): string {
    const key = keyBytes ? rowOf(this.keys.read(keyBytes)) : NO_ROW;
    const names = this.source.id ?? Object.keys(key.columns);
    if (names.length === 0) throw new Unreadable("The message has no key. Name the row's identifying columns in id.");
    return idFrom(
      names.map((name) => {
        const holder = columnNamed(key.columns, name) ? key : row;
        const column = columnNamed(holder.columns, name);
        return [name, column && !isUnchanged(holder.columns[column]) ? this.decoded(holder, column, 'id') : undefined];
      }),
    );
  }

  private fieldsOf(row: Row, inherited: Fields | undefined): Record<string, unknown> {
    const fields: Record<string, unknown> = {};
    for (const column of Object.keys(row.columns)) {
      for (const { field } of this.map.fedBy(column)) {
        if (!isUnchanged(row.columns[column])) fields[field.name] = this.decoded(row, column, field.type);
        else if (inherited?.[field.name] !== undefined) fields[field.name] = inherited[field.name];
      }
    }
    return fields;
  }

  /** Only a help to rules, so an old value that the hub would refuse does not hold up the update that mends it. */
  private previousOf(row: Row): Fields {
    const fields: Record<string, Value> = {};
    for (const [column, value] of Object.entries(row.columns)) {
      for (const { field } of value === null || isUnchanged(value) ? [] : this.map.fedBy(column)) {
        try {
          const old = readValue(field.type, this.decoded(row, column, field.type));
          if (String(old).length <= LONGEST_PREVIOUS) fields[field.name] = old;
        } catch (error) {
          if (!(error instanceof InvalidValue || error instanceof Unreadable)) throw error;
        }
      }
    }
    return fields;
  }
}

/** Unless the table has REPLICA IDENTITY FULL, a delete fills the columns outside its key with null, zero or nothing. */
function withoutFillers({ columns, schema }: Row): Row {
  return {
    columns: Object.fromEntries(Object.entries(columns).filter(([, value]) => value && value !== 'AA==')),
    schema,
  };
}
