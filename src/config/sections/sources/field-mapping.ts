import type { z } from 'zod';
import type { Channel, Field } from '../../../model/channel.ts';
import type { Resolver } from '../../resolver.ts';
import { apiName, list, named, text } from '../../settings.ts';

/** Where a source finds the fields of one object or event type. */
export interface FieldMapping {
  readonly channel: Channel;
  /** The declared fields that the source may supply. */
  readonly fields: readonly MappedField[];
}

export interface MappedField {
  readonly field: Field;
  /** The source's name for it, in any letter case. */
  readonly from: string;
}

/** What every type of source has. */
export interface SourceBase {
  readonly name: string;
  /** One for each object or event type that it feeds. */
  readonly mappings: readonly FieldMapping[];
}

export const fieldMappingShape = {
  map: named(apiName, text).describe("The source's name for each field of the hub, where it differs."),
  without: list(text).default([]).describe('Declared fields that the source does not supply.'),
};

export function resolveFieldMapping(
  channel: Channel,
  { map, without }: z.output<z.ZodObject<typeof fieldMappingShape>>,
  at: Resolver,
): FieldMapping {
  const what = `field of ${channel.name}`;
  const stated = new Map(
    Object.entries(map).map(([name, from]) => [at.at('map', name).find(channel.fields, name, what), from]),
  );
  const absent = at.at('without').findAll(channel.fields, without, what);
  for (const field of absent) {
    if (stated.has(field)) at.at('without').mistake(`${field.name} is in map too. Remove it from one of them.`);
    else if (field.required) at.at('without').mistake(`${field.name} is required, so the source must supply it.`);
  }
  const fields = channel.fields.all
    .filter((field) => stated.has(field) || !(field.owner || absent.includes(field)))
    .map((field) => ({ field, from: stated.get(field) ?? field.name }));
  return { channel, fields };
}
