import type { Channel } from '../../model/channel.ts';
import { number } from '../../model/counts.ts';
import type { Change } from '../../model/event.ts';
import { recordIdFor } from '../../model/ids.ts';
import { Names } from '../../model/names.ts';
import { InvalidValue, isPlainObject, shown } from '../../model/values.ts';
import { Tally } from '../../runtime/tally.ts';
import { CommandError, EXIT } from '../exit.ts';
import type { LookUp, Match } from './look-up.ts';
import type { Row } from './row.ts';
import { type CheckedEvent, RowChecker } from './row-checker.ts';

interface Key {
  readonly name: string;
  readonly fields: readonly string[];
}

/** The declared key that `--match` names, by its own name or by its fields. */
export function keyToMatch(object: string, keys: readonly Key[], name: string): Key {
  const names = new Names(keys);
  const key = names.get(name) ?? keys.find(({ fields }) => fields.join(',').toLowerCase() === name.toLowerCase());
  if (key) return key;
  const fault =
    name.toLowerCase() === 'id'
      ? 'Id is the internal key, so --match cannot take it. Name a declared key.'
      : `${object} has no key named ${name}.`;
  throw new CommandError(`${fault} ${names.hint(name)}`, EXIT.usage);
}

interface Candidate {
  readonly input: Record<string, unknown>;
  readonly event: CheckedEvent;
}

/** Gives each row the ID of the one record that has its key. */
export class Matcher {
  /** Rows to delete that match no record. They are passed over, so that an interrupted run can be repeated. */
  absent = 0;
  private readonly values = new Tally();
  /** Whether a row needs its required fields depends on its match. */
  private readonly lenient: RowChecker;

  constructor(
    private readonly channel: Channel,
    private readonly key: Key,
    private readonly lookUp: LookUp,
    private readonly change?: Change,
  ) {
    const fields = new Names(channel.fields.all.map((field) => ({ ...field, required: false })));
    this.lenient = new RowChecker({ ...channel, fields }, 'upsert');
  }

  async match(rows: readonly Row[]): Promise<Row[]> {
    const read = rows.map((row) => this.read(row));
    const candidates = read.filter((entry) => 'event' in entry);
    const values = candidates.map(({ event }) => this.key.fields.map((name) => event.fields[name] ?? null));
    const matches = await this.lookUp(values, { key: this.key.name });
    const strays = candidates.flatMap(({ event }, index) => (event.id && !matches[index]?.id ? [[event.id]] : []));
    const taken = new Set((await this.lookUp(strays, {})).map(({ id }) => id));

    let next = 0;
    return read.flatMap((entry, index) => {
      if (!('event' in entry)) return entry;
      const { line } = rows[index] as Row;
      const match = matches[next++] as Match;
      const { input, event } = entry;
      const change = String(input.change ?? this.change ?? '').toLowerCase();
      const objection = this.objectionTo(event, change, match, taken);
      if (objection) return refused(line, objection);
      if (match.id === null && change === 'delete') {
        this.absent++;
        return [];
      }
      // Under its own event ID, the row that made the record must come again as it was, to be known as a repeat.
      const madeIt = event.eventId !== undefined && match.id === recordIdFor(this.channel, event.eventId, true);
      const matched = match.id === null || madeIt ? input : { ...input, id: match.id, change: change || 'update' };
      return { line, read: () => matched };
    });
  }

  /** A row that is bad in itself comes back as a row that says why. */
  private read(row: Row): Candidate | Row {
    try {
      const input = row.read();
      if (!isPlainObject(input)) return { line: row.line, read: () => input };
      const event = this.lenient.check({ line: row.line, read: () => ({ ...input, change: undefined }) });
      const [fault] = this.lenient.errors.splice(0);
      return event ? { input, event } : refused(row.line, fault?.message ?? '');
    } catch (error) {
      if (!(error instanceof InvalidValue)) throw error;
      return refused(row.line, error.message);
    }
  }

  private objectionTo(
    { id }: CheckedEvent,
    change: string,
    match: Match,
    taken: ReadonlySet<string | null>,
  ): string | undefined {
    if (match.value === null) return `To be matched, a row needs ${this.key.fields.join(' and ')}.`;
    const value = `the ${this.key.name} ${shown(match.value)}`;
    if (this.values.add(match.value) > 1) return `An earlier row has ${value} too.`;
    if (match.records > 1) return `${number(match.records)} records have ${value}. See: postrider unicity findings`;
    if (match.id !== null) {
      return id === undefined || id === match.id
        ? undefined
        : `${match.id} has ${value}, and its Id cannot change to ${id}.`;
    }
    if (id !== undefined && taken.has(id)) return `${id} exists, but does not have ${value}.`;
    return change === 'update' || change === 'undelete' ? `No record has ${value}.` : undefined;
  }
}

function refused(line: number, message: string): Row {
  return {
    line,
    read: () => {
      throw new InvalidValue(message);
    },
  };
}
