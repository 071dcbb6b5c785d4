import type { Config } from '../../config/config.ts';
import type { Channel, Field } from '../../model/channel.ts';
import { Names } from '../../model/names.ts';
import type { Relationships } from '../describe.ts';
import { type Asker, accessTo } from './access.ts';

/** One direction of an `id` field that names its object. */
export interface Relationship {
  readonly name: string;
  /** The child's field. */
  readonly field: Field;
  /** The object at the far end. */
  readonly channel: Channel;
}

const stemOf = (name: string): string => name.replace(/__c$/i, '');

/** As in Salesforce, `AccountId` leads to `Account`, and `Order__c` to `Order__r`. */
function parentName({ name }: Field): string {
  return /^(\w+)Id$/.exec(name)?.[1] ?? `${stemOf(name)}__r`;
}

/** `Contacts`, `Opportunities` or `Order_Lines__r`. Several fields that point to one parent each add their own name. */
function childListName({ name, fields }: Channel, field: Field): string {
  const stem = stemOf(name);
  const plural = /(s|x|z|ch|sh)$/i.test(stem) ? `${stem}es` : `${stem.replace(/([^aeiou])y$/i, '$1ie')}s`;
  const isAlone = fields.all.every((other) => other === field || other.references !== field.references);
  return field.childList ?? `${plural}${isAlone ? '' : `_${stemOf(field.name)}`}${stem === name ? '' : '__r'}`;
}

export function parentsOf({ channels }: Config, child: Channel): Names<Relationship> {
  return new Names(
    child.fields.all.flatMap((field) => {
      const channel = field.references && channels.get(field.references);
      return channel ? [{ name: parentName(field), field, channel }] : [];
    }),
  );
}

export function childListsOf({ channels }: Config, parent: Channel): Names<Relationship> {
  return new Names(
    channels.all.flatMap((channel) =>
      channel.fields.all
        .filter((field) => channel.kind === 'object' && field.references === parent.name)
        .map((field) => ({ name: childListName(channel, field), field, channel })),
    ),
  );
}

/** Those of the relationships that lead to an object that the caller may read. */
export function readable(asker: Asker, { all }: Names<Relationship>): Relationship[] {
  return all.filter(({ channel }) => accessTo(asker, channel).read);
}

/** The names by which the caller's SOQL reaches an object's parents and children, for describe. */
export function relationshipsOf(asker: Asker, channel: Channel): Relationships {
  const children = readable(asker, childListsOf(asker.hub.config, channel));
  return {
    nameOf: parentName,
    children: children.map(({ name, field, channel }) => {
      return { childSObject: channel.name, field: field.name, relationshipName: name };
    }),
  };
}
