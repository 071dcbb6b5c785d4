import { z } from 'zod';
import { ALERTS } from '../../model/alert.ts';
import type { Channel, Field, UniqueKey } from '../../model/channel.ts';
import { FIELD_TYPE_NAMES } from '../../model/field-types.ts';
import { Names } from '../../model/names.ts';
import { CHANGE_TYPE, REPLAY_ID } from '../destination.ts';
import type { Resolver } from '../resolver.ts';
import { apiName, flag, label, named, nonEmptyList, section, text } from '../settings.ts';

const fields = named(
  apiName,
  z
    .preprocess(
      (value) => (typeof value === 'string' ? { type: value } : value),
      section({
        type: z.enum(FIELD_TYPE_NAMES).describe('The type of its values. A picklist is text.'),
        required: flag.default(false).describe('Refuses a whole record that lacks it.'),
        owner: text.optional().describe('The destination whose listener alone may change it.'),
        references: text.optional().describe('For an id, the object that it points to.'),
        childList: apiName.optional().describe("The name of the parent's list of these records, in SOQL."),
      }),
    )
    .meta({ shorthand: z.enum(FIELD_TYPE_NAMES) }),
).describe('The fields, by name. A type alone will do, as in Amount: number.');

const idStyle = z
  .enum(['uuid', 'salesforce'])
  .default('uuid')
  .describe("The form of record IDs: any text, with a UUID where none is given, or Salesforce's 18 characters.");

export const keyComparisonShape = {
  ignoreCase: flag.default(false).describe('Compares text in any letter case.'),
  trim: flag.default(false).describe('Ignores spaces round a value.'),
};

const key = section({
  fields: nonEmptyList(text).describe('The fields whose values together must be unique.'),
  onDuplicate: z
    .enum(['hold', 'warn'])
    .default('hold')
    .describe("Whether a duplicate's messages are held, or sent with only a finding."),
  ...keyComparisonShape,
});

export const objectsSchema = named(
  apiName,
  section({ id: idStyle, fields, keys: named(label, key).describe('What must be unique among the records, by name.') }),
);
export const eventsSchema = named(
  apiName,
  section({
    id: idStyle,
    fields,
    orderBy: text.optional().describe('Events with the same value of this field are delivered in order.'),
  }),
);

export function channelsOfKind(channels: Names<Channel>, kind: Channel['kind']): Names<Channel> {
  return new Names(channels.all.filter((channel) => channel.kind === kind));
}

/** What a field may refer to. */
type KnownNames = Record<'objects' | 'destinations', Names<{ name: string }>>;

function resolveFields(
  raw: z.output<typeof fields>,
  reserved: readonly string[],
  known: KnownNames,
  at: Resolver,
): Names<Field> {
  return new Names(
    at.each(raw, (name, { type, required, owner, references, childList }, here) => {
      if (reserved.some((taken) => taken.toLowerCase() === name.toLowerCase())) {
        return here.mistake(`The hub supplies ${name} itself. Remove it here, or give your field another name.`);
      }
      // Records are plain objects, in which such a name would never be absent.
      if (name in Object.prototype) return here.mistake(`${name} is reserved. Start it with a capital letter.`);
      if (references && type !== 'id') here.at('references').mistake('Only a field of type id points to an object.');
      if (childList && !references) here.at('childList').mistake('Add references, with the parent that has this list.');
      return {
        name,
        type,
        required,
        owner: owner && here.at('owner').find(known.destinations, owner, 'destination')?.name,
        references: references && here.at('references').find(known.objects, references, 'object')?.name,
        childList,
      };
    }),
  );
}

export function resolveChannels(
  objects: z.output<typeof objectsSchema>,
  events: z.output<typeof eventsSchema>,
  destinations: readonly string[],
  root: Resolver,
): Names<Channel> {
  const namesOf = (names: readonly string[]): Names<{ name: string }> => new Names(names.map((name) => ({ name })));
  const known = { objects: namesOf(Object.keys(objects)), destinations: namesOf(destinations) };
  for (const [part, names] of Object.entries({ objects, events })) {
    const taken = Object.keys(names).find((name) => name.toLowerCase() === ALERTS.name.toLowerCase());
    if (taken) root.at(part, taken).mistake('The hub defines this event itself. Remove it here.');
  }
  const objectChannels = new Names(
    root.at('objects').each(objects, (name, raw, at): Channel => {
      const fields = resolveFields(raw.fields, ['Id', REPLAY_ID.name, CHANGE_TYPE.name], known, at.at('fields'));
      const keys = at.at('keys').each(raw.keys, (keyName, key, here): UniqueKey => {
        const parts = here.at('fields').findAll(fields, key.fields, `field of ${name}`);
        return { ...key, name: keyName, fields: parts.map((field) => field.name) };
      });
      return { kind: 'object', name, fields, idStyle: raw.id, keys };
    }),
  );
  const eventChannels = root.at('events').each(events, (name, raw, at): Channel | undefined => {
    if (objectChannels.get(name)) return at.mistake('An object has this name too. Rename one of them.');
    const fields = resolveFields(raw.fields, ['Id', REPLAY_ID.name], known, at.at('fields'));
    const orderBy = raw.orderBy && at.at('orderBy').find(fields, raw.orderBy, `field of ${name}`)?.name;
    return { kind: 'event', name, fields, idStyle: raw.id, keys: [], orderBy };
  });
  return new Names([...objectChannels.all, ...eventChannels, ALERTS]);
}
