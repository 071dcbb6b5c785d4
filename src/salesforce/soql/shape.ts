import { RECORD_ID } from '../../config/destination.ts';
import type { Channel, Field } from '../../model/channel.ts';
import { Names } from '../../model/names.ts';
import { isKnown, type RecordState } from '../../model/record.ts';
import { storedId } from '../../model/stored-id.ts';
import type { Value } from '../../model/values.ts';
import { unique } from '../../runtime/collections.ts';
import type { Services } from '../../services/services.ts';
import { type Asker, requireAccess } from '../records/access.ts';
import { fieldNamed } from '../records/identifiers.ts';
import { RecordReader } from '../records/record-reader.ts';
import { parentsOf, type Relationship, readable } from '../records/relationships.ts';
import { SalesforceError } from '../salesforce-error.ts';
import { malformedQuery } from './parse.ts';

const MOST_LEVELS = 5;

/** A record with the parents that a shape asks for. One that is not there is null, and one that is unknown is absent. */
export interface Row {
  readonly id: string;
  readonly record: RecordState;
  parents?: Map<Link, Row | null>;
}

interface Link extends Relationship {
  readonly shape: Shape;
}

/** A field of a record or of one of its parents. */
export interface Column {
  readonly field: Field;
  /** The shape whose own field it is. */
  readonly shape: Shape;
  /** Gives nothing for a value that the hub does not know. */
  read(row: Row): Value | undefined;
}

export function valueIn({ id, record }: Row, field: Field): Value | undefined {
  if (field === RECORD_ID) return id;
  return isKnown(record, field.name) ? (record.fields[field.name] ?? null) : undefined;
}

export function relationshipNamed(asker: Asker, all: Names<Relationship>, name: string): Relationship {
  const relationship = all.get(name);
  if (!relationship) {
    const hint = new Names(readable(asker, all)).hint(name);
    throw new SalesforceError(400, 'INVALID_FIELD', `Didn't understand relationship '${name.slice(0, 120)}'. ${hint}`);
  }
  requireAccess(asker, relationship.channel, 'read');
  return relationship;
}

/** The fields that one part of a query names, on an object and up through its parents. */
export class Shape {
  /** In the order in which they were first named. */
  readonly members = new Set<Field | Link>();
  readonly links: Link[] = [];
  /** The names of the object's fields that it reads, for themselves or to reach a parent. */
  private readonly ownFields = new Set<string>();

  constructor(
    private readonly asker: Asker,
    readonly channel: Channel,
  ) {}

  /** Adds what a path such as `Account.Name` names. */
  column(path: readonly string[]): Column {
    if (path.length > MOST_LEVELS + 1) throw malformedQuery(`A field is at most ${MOST_LEVELS} parents away.`);
    const [name = '', ...rest] = path;
    if (rest.length === 0) {
      const field = fieldNamed(this.channel, name);
      this.members.add(field);
      if (field !== RECORD_ID) this.ownFields.add(field.name);
      return { field, shape: this, read: (row) => valueIn(row, field) };
    }
    const link = this.link(name);
    const column = link.shape.column(rest);
    return {
      ...column,
      read(row) {
        const parent = row.parents?.get(link);
        return parent && column.read(parent);
      },
    };
  }

  /** The rows with only what the shape needs, so that they are cheap to hold. */
  narrow(rows: readonly Row[]): Row[] {
    return rows.map(({ id, record }) => {
      if (this.ownFields.size === this.channel.fields.all.length) return { id, record };
      const fields: Record<string, Value> = {};
      for (const name of this.ownFields) if (name in record.fields) fields[name] = record.fields[name] as Value;
      return { id, record: { fields, incomplete: record.incomplete } };
    });
  }

  async attachParents(hub: Services, rows: readonly Row[]): Promise<void> {
    for (const link of rows.length > 0 ? this.links : []) {
      const ids = rows.map((row) => {
        const id = valueIn(row, link.field);
        return id === null || id === undefined ? id : storedId(link.channel, String(id));
      });
      const parents = new Map<string | null, Row>();
      const records = await RecordReader.open(hub, link.channel);
      for await (const run of records.byIds(unique(ids.filter((id) => typeof id === 'string')))) {
        for (const parent of link.shape.narrow(run)) parents.set(parent.id, parent);
      }
      await link.shape.attachParents(hub, [...parents.values()]);
      for (const [index, row] of rows.entries()) {
        const id = ids[index];
        row.parents ??= new Map();
        if (id !== undefined) row.parents.set(link, parents.get(id) ?? null);
      }
    }
  }

  private link(name: string): Link {
    const relationship = relationshipNamed(this.asker, parentsOf(this.asker.hub.config, this.channel), name);
    const known = this.links.find(({ field }) => field === relationship.field);
    if (known) return known;
    const link = { ...relationship, shape: new Shape(this.asker, relationship.channel) };
    this.links.push(link);
    this.members.add(link);
    this.ownFields.add(link.field.name);
    return link;
  }
}
