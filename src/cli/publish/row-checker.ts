import { EventReader } from '../../ingest/event-reader.ts';
import type { Channel } from '../../model/channel.ts';
import type { Change, Event } from '../../model/event.ts';
import { recordIdFor } from '../../model/ids.ts';
import { type Fields, InvalidValue, isPlainObject, type Value } from '../../model/values.ts';
import type { Row, RowError } from './row.ts';

/** An event with only what its row gave, in canonical values. */
export type CheckedEvent = Pick<Event, 'change' | 'fields'> &
  Partial<Pick<Event, 'eventId' | 'id' | 'version' | 'previous'>>;

const MOST_ERRORS = 1000;

/** Checks rows with the hub's own reader, and keeps what is wrong with them. */
export class RowChecker {
  readonly errors: RowError[] = [];
  badRows = 0;
  private readonly reader: EventReader;
  private readonly names: readonly string[];

  constructor(
    private readonly channel: Channel,
    private readonly change?: Change,
    /** Told of each good row that states no change of its own. */
    private readonly onUnstated?: (line: number, event: CheckedEvent) => void,
  ) {
    this.reader = new EventReader(channel, { by: 'file' }, Date.now());
    this.names = channel.fields.all.map((field) => field.name).sort();
  }

  check(row: Row): CheckedEvent | undefined {
    try {
      const input = row.read();
      const stated = isPlainObject(input) && input.change;
      const event = this.reader.read(this.withChange(input), row.line);
      if (event) {
        const checked = this.asGiven(event);
        if (!stated) this.onUnstated?.(row.line, checked);
        return checked;
      }
      this.refuse(this.reader.errors.splice(0).map(({ index, ...error }) => ({ line: index, ...error })));
    } catch (error) {
      if (!(error instanceof InvalidValue)) throw error;
      this.refuse([{ line: row.line, message: error.message }]);
    }
    return undefined;
  }

  private refuse(errors: readonly RowError[]): void {
    this.badRows++;
    if (this.errors.length < MOST_ERRORS) this.errors.push(...errors);
  }

  private withChange(input: unknown): unknown {
    const { change } = this;
    if (!change || !isPlainObject(input)) return input;
    const stated = String(input.change ?? change).toLowerCase();
    if (stated !== change && !(change === 'snapshot' && (stated === 'create' || stated === 'upsert'))) {
      throw new InvalidValue(`This row's change is ${stated.slice(0, 20)}, but the command says ${change}.`);
    }
    input.change = change;
    return input;
  }

  /** Takes away the IDs that the reader made up, which would differ on every run. */
  private asGiven({ eventId, repeatable, id, change, fields, previous, version }: Event): CheckedEvent {
    return {
      eventId: repeatable && eventId,
      change,
      id: id === recordIdFor(this.channel, eventId, repeatable === true) ? undefined : id,
      version,
      previous,
      fields: this.inOrder(fields),
    };
  }

  /** So that the order of a file's columns does not change its event IDs. */
  private inOrder(fields: Fields): Fields {
    const ordered: Record<string, Value> = {};
    for (const name of this.names) if (Object.hasOwn(fields, name)) ordered[name] = fields[name] as Value;
    return ordered;
  }
}
