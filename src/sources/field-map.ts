import type { FieldMapping, MappedField } from '../config/sections/sources/field-mapping.ts';
import type { Channel } from '../model/channel.ts';
import { groupBy } from '../runtime/collections.ts';

const MOST_IGNORED = 1000;
const NONE: readonly MappedField[] = [];

/** Picks a channel's declared fields out of a source's rows, and notes which of them the source supplies. */
export class FieldMap {
  readonly channel: Channel;
  /** Some of the source's names that no declared field takes. */
  readonly ignored = new Set<string>();
  private readonly byName: Map<string, MappedField[]>;
  /** In lower case. There is none before the first row. */
  private supplied?: Set<string>;

  constructor(
    readonly mapping: FieldMapping,
    supplied?: readonly string[],
  ) {
    this.channel = mapping.channel;
    this.byName = groupBy(mapping.fields, ({ from }) => from.toLowerCase());
    this.supplied = supplied && new Set(supplied.filter((name) => this.byName.has(name)));
  }

  /** The fields that take their value from one of the source's. */
  fedBy(name: string): readonly MappedField[] {
    return this.byName.get(name.toLowerCase()) ?? NONE;
  }

  /** States all the names that the source has, for one that knows its columns. */
  expect(names: Iterable<string>): void {
    this.supplied = new Set();
    for (const name of names) this.note(name);
  }

  /** The row's values under their declared names. What the row leaves out is left out. */
  pick(row: Readonly<Record<string, unknown>>): Record<string, unknown> {
    const fields: Record<string, unknown> = {};
    this.supplied ??= new Set();
    for (const name in row) for (const { field } of this.note(name)) fields[field.name] = row[name];
    return fields;
  }

  get suppliedNames(): string[] | undefined {
    return this.supplied && [...this.supplied];
  }

  /** The fields that the source has never supplied. An event that lacks them is `partial`, so they are not taken as null. */
  get missing(): MappedField[] {
    const { supplied } = this;
    if (!supplied || supplied.size === this.byName.size) return [];
    return this.mapping.fields.filter(({ from }) => !supplied.has(from.toLowerCase()));
  }

  private note(name: string): readonly MappedField[] {
    const lowered = name.toLowerCase();
    const fed = this.byName.get(lowered);
    if (fed) this.supplied?.add(lowered);
    else if (this.ignored.size < MOST_IGNORED) this.ignored.add(name.slice(0, 200));
    return fed ?? NONE;
  }
}

/** A source's field maps, one for each channel that it feeds. */
export class FieldMaps {
  readonly all: readonly FieldMap[];

  constructor(mappings: readonly FieldMapping[], supplied: Readonly<Record<string, readonly string[]>> = {}) {
    const saved = new Map(Object.entries(supplied));
    this.all = mappings.map((mapping) => new FieldMap(mapping, saved.get(mapping.channel.name)));
  }

  of(channel: Channel): FieldMap {
    return this.all.find((map) => map.channel.name === channel.name) as FieldMap;
  }

  get supplied(): Record<string, readonly string[]> {
    return Object.fromEntries(
      this.all.flatMap(({ channel, suppliedNames }) => (suppliedNames ? [[channel.name, suppliedNames]] : [])),
    );
  }
}
