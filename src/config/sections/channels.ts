import { z } from 'zod';
import type { Channel, Field, UniqueKey } from '../../model/channel.ts';
import { FIELD_TYPE_NAMES } from '../../model/field-types.ts';
import { Names } from '../../model/names.ts';
import { CHANGE_TYPE, REPLAY_ID } from '../config.ts';
import type { Resolver } from '../resolver.ts';
import { apiName, flag, label, named, nonEmptyList, section, text } from '../settings.ts';

const fields = named(
  apiName,
  z.preprocess(
    (value) => (typeof value === 'string' ? { type: value } : value),
    section({ type: z.enum(FIELD_TYPE_NAMES), required: flag.default(false) }),
  ),
);

const idStyle = z.enum(['uuid', 'salesforce']).default('uuid');
const key = section({ fields: nonEmptyList(text), onDuplicate: z.enum(['hold', 'warn']).default('hold') });

export const objectsSchema = named(apiName, section({ id: idStyle, fields, keys: named(label, key) }));
export const eventsSchema = named(apiName, section({ id: idStyle, fields, orderBy: text.optional() }));

function resolveFields(raw: z.output<typeof fields>, reserved: readonly string[], at: Resolver): Names<Field> {
  return new Names(
    at.each(raw, (name, { type, required }, here) => {
      if (reserved.some((taken) => taken.toLowerCase() === name.toLowerCase())) {
        return here.mistake(`The hub supplies ${name} itself. Remove it here, or give your field another name.`);
      }
      // Records are plain objects, in which such a name would never be absent.
      if (name in Object.prototype) return here.mistake(`${name} is reserved. Start it with a capital letter.`);
      return { name, type, required };
    }),
  );
}

export function resolveChannels(
  objects: z.output<typeof objectsSchema>,
  events: z.output<typeof eventsSchema>,
  root: Resolver,
): Names<Channel> {
  const objectChannels = new Names(
    root.at('objects').each(objects, (name, raw, at): Channel => {
      const fields = resolveFields(raw.fields, ['Id', REPLAY_ID.name, CHANGE_TYPE.name], at.at('fields'));
      const keys = at.at('keys').each(raw.keys, (keyName, key, here): UniqueKey => {
        const parts = here.at('fields').findAll(fields, key.fields, `field of ${name}`);
        return { name: keyName, fields: parts.map((field) => field.name), onDuplicate: key.onDuplicate };
      });
      return { kind: 'object', name, fields, idStyle: raw.id, keys };
    }),
  );
  const eventChannels = root.at('events').each(events, (name, raw, at): Channel | undefined => {
    if (objectChannels.get(name)) return at.mistake('An object has this name too. Rename one of them.');
    const fields = resolveFields(raw.fields, ['Id', REPLAY_ID.name], at.at('fields'));
    const orderBy = raw.orderBy && at.at('orderBy').find(fields, raw.orderBy, `field of ${name}`)?.name;
    return { kind: 'event', name, fields, idStyle: raw.id, keys: [], orderBy };
  });
  return new Names([...objectChannels.all, ...eventChannels]);
}
