import type { Channel } from '../model/channel.ts';
import { readDateTime } from '../model/dates.ts';
import { CHANGES, type Change, type Event, MAX_EVENT_BYTES, type Origin, weightOf } from '../model/event.ts';
import { readId, readValue } from '../model/field-types.ts';
import { recordIdFor, uuidAt } from '../model/ids.ts';
import { didYouMean } from '../model/names.ts';
import { readNumber } from '../model/numbers.ts';
import { type EventError, Problem } from '../model/problem.ts';
import { asSalesforceId } from '../model/salesforce-id.ts';
import { type Fields, InvalidValue, isPlainObject, shown, type Value } from '../model/values.ts';

const MEMBERS = ['change', 'id', 'eventId', 'version', 'previous', 'fields'];
const MOST_ERRORS = 100;

const isAbsent = (input: unknown): boolean => input === undefined || input === null;

function readChange(input: unknown): Change {
  const change = CHANGES.find((candidate) => typeof input === 'string' && candidate === input.toLowerCase());
  if (!change) throw new InvalidValue(`must be one of ${CHANGES.join(', ')}, not ${shown(input)}`);
  return change;
}

/** A log position, or a commit time. */
function readVersion(input: unknown): number | string {
  if (typeof input !== 'string' || !input.includes(':')) return readNumber(input);
  const time = readDateTime(input);
  return readNumber(`${Date.parse(`${time.slice(0, 23)}Z`)}.${time.slice(23, -1)}`);
}

function readPresentId(input: unknown): string {
  if (input === '') throw new InvalidValue('must not be empty');
  return readId(input);
}

/** Turns events as publishers write them into events for the log, and gathers all that is wrong with them. */
export class EventReader {
  readonly errors: EventError[] = [];
  private tooLarge = false;
  private index = 0;
  private readonly required: readonly string[];

  constructor(
    private readonly channel: Channel,
    private readonly origin: Origin,
    private readonly time: number,
  ) {
    this.required = channel.fields.all.filter((field) => field.required).map((field) => field.name);
  }

  /** Throws a `Problem` that names each fault, unless every event is good. */
  readAll(inputs: readonly unknown[]): Event[] {
    const events: Event[] = [];
    for (let index = 0; index < inputs.length && this.errors.length < MOST_ERRORS; index++) {
      const event = this.read(inputs[index], index);
      if (event) events.push(event);
    }
    const [first] = this.errors;
    if (!first) return events;
    const more = this.errors.length > 1 ? ' There is more in errors.' : '';
    const detail = `Nothing was stored. Event ${first.index}: ${first.message}${more}`;
    throw new Problem(this.tooLarge ? 'too-large' : 'invalid-events', detail, {
      errors: this.errors.slice(0, MOST_ERRORS),
    });
  }

  /** Gives nothing, and adds to `errors`, if the event is bad. */
  read(input: unknown, index: number): Event | undefined {
    this.index = index;
    const faults = this.errors.length;
    if (!isPlainObject(input))
      return this.fault(undefined, `An event must be an object with fields, not ${shown(input)}.`);
    for (const member in input) if (!MEMBERS.includes(member)) return this.unknownMember(member);

    const fields = this.readFields(input.fields ?? {}, 'fields');
    const previous = isAbsent(input.previous) ? undefined : this.readFields(input.previous, 'previous');
    const suppliedId = this.readRecordId(input);
    const suppliedEventId = this.member('eventId', input.eventId, readPresentId);
    const version = this.member('version', input.version, readVersion);
    const stated = this.member('change', input.change, readChange);
    const change = stated ?? (suppliedId === undefined || this.channel.kind === 'event' ? 'create' : 'upsert');
    this.checkChange(change, suppliedId, input, fields, this.errors.length > faults);
    this.checkSize(fields, previous);
    if (this.errors.length > faults) return undefined;

    const eventId = suppliedEventId ?? uuidAt(this.time);
    const repeatable = suppliedEventId === undefined ? undefined : true;
    const id = suppliedId ?? recordIdFor(this.channel, eventId, repeatable === true);
    return { v: 1, eventId, repeatable, id, change, fields, previous, version, time: this.time, origin: this.origin };
  }

  private readFields(input: unknown, member: 'fields' | 'previous'): Fields {
    if (!isPlainObject(input)) return this.fault(member, `${member} must be an object, not ${shown(input)}.`) ?? {};
    const fields: Record<string, Value> = {};
    for (const name in input) {
      const field = this.channel.fields.get(name);
      if (!field) {
        if (!isIdName(name))
          this.fault(name, `${this.channel.name} has no field ${shown(name)}. ${this.channel.fields.hint(name)}`);
      } else if (fields[field.name] !== undefined)
        this.fault(name, `${field.name} is given twice, in different letter case.`);
      else {
        try {
          fields[field.name] = readValue(field.type, input[name]);
        } catch (error) {
          this.invalid(member === 'fields' ? field.name : `previous.${field.name}`, error);
          fields[field.name] = '';
        }
      }
      if (this.errors.length >= MOST_ERRORS) break;
    }
    return fields;
  }

  /** Rows from Salesforce carry their ID among their fields. */
  private readRecordId({ id: stated, fields }: Record<string, unknown>): string | undefined {
    const id = this.member('id', stated, readPresentId);
    const row = isPlainObject(fields) ? fields : {};
    const inFields = this.member('Id', row.Id ?? row.id ?? row.ID ?? row.iD, (input) =>
      input === '' ? undefined : readId(input),
    );
    if (id !== undefined && inFields !== undefined && id !== inFields)
      return this.fault('Id', 'id and fields.Id differ.');
    const supplied = id ?? inFields;
    if (supplied === undefined || this.channel.idStyle === 'uuid') return supplied;
    return (
      asSalesforceId(supplied) ?? this.fault('id', `id must be 15 or 18 letters and digits, not ${shown(supplied)}.`)
    );
  }

  private checkChange(
    change: Change,
    id: string | undefined,
    input: Record<string, unknown>,
    fields: Fields,
    faulty: boolean,
  ): void {
    const whole = change === 'create' || change === 'upsert' || change === 'snapshot';
    if (this.channel.kind === 'event' && change !== 'create') {
      this.fault('change', `${this.channel.name} is a platform event, so change must be create or left out.`);
    } else if (!whole && id === undefined && !faulty) this.fault('id', `${change} needs the id of the record.`);
    // An upsert that forgot its fields would clear the record.
    if (isAbsent(input.fields) && (whole || change === 'update')) this.fault('fields', `${change} needs fields.`);
    else if (change !== 'delete') {
      for (const name of this.required) {
        if (fields[name] === null || (whole && !this.origin.partial && fields[name] === undefined))
          this.fault(name, `${name} is required.`);
      }
    }
  }

  private checkSize(fields: Fields, previous: Fields | undefined): void {
    // JSON takes at most three bytes for a character, so most events need no measuring.
    if (3 * (weightOf(fields) + (previous ? weightOf(previous) : 0)) < MAX_EVENT_BYTES) return;
    const bytes = Buffer.byteLength(JSON.stringify({ fields, previous }));
    if (bytes <= MAX_EVENT_BYTES) return;
    this.tooLarge = true;
    const longest = Object.keys(fields).sort((a, b) => String(fields[b]).length - String(fields[a]).length)[0];
    this.fault(
      longest,
      `The event has ${bytes} bytes, and the limit is ${MAX_EVENT_BYTES} (1 MB). Its longest field is ${longest}.`,
    );
  }

  private member<T>(name: string, input: unknown, read: (input: unknown) => T): T | undefined {
    try {
      return isAbsent(input) ? undefined : read(input);
    } catch (error) {
      return this.invalid(name, error);
    }
  }

  private unknownMember(member: string): undefined {
    const hint = this.channel.fields.get(member)
      ? 'Put the values inside fields: {"fields": {...}}.'
      : didYouMean(member, MEMBERS);
    return this.fault(member, `An event has no member ${shown(member)}. ${hint}`);
  }

  private invalid(name: string, error: unknown): undefined {
    if (!(error instanceof InvalidValue)) throw error;
    return this.fault(name, `${name} ${error.message}.`);
  }

  private fault(field: string | undefined, message: string): undefined {
    this.errors.push({ index: this.index, field: field?.slice(0, 200), message });
  }
}

function isIdName(name: string): boolean {
  return name.length === 2 && name.toLowerCase() === 'id';
}
