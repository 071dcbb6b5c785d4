import { RECORD_ID } from '../../config/destination.ts';
import { FIELD_TYPES } from '../../model/field-types.ts';
import type { Value } from '../../model/values.ts';
import type { Page, ShownRow } from '../soql/pages.ts';
import type { Selection } from '../soql/plan.ts';
import { valueIn } from '../soql/shape.ts';
import type { SoapRequest } from './call.ts';
import { elements } from './xml.ts';

type Api = SoapRequest['api'];

const nil = (tag: string): string => elements({ [tag]: null });

/** Each known member's name, and its element unless it is null. */
function membersOf(api: Api, { shape, childLists }: Selection, row: ShownRow): [name: string, xml?: string][] {
  const members: [string, string?][] = [];
  for (const member of shape.members) {
    const { name } = member;
    if ('shape' in member) {
      const parent = row.parents?.get(member);
      const selection = { shape: member.shape, childLists: [] };
      if (parent !== undefined)
        members.push([name, parent ? recordXml(api, `sf:${name}`, selection, parent) : undefined]);
    } else {
      const value: Value | undefined = valueIn(row, member);
      if (value === null) members.push([name]);
      else if (value !== undefined)
        members.push([name, `<sf:${name}>${FIELD_TYPES[member.type].xml(value)}</sf:${name}>`]);
    }
  }
  for (const [index, page] of row.lists?.entries() ?? []) {
    const name = childLists[index]?.name as string;
    members.push([name, page.total === 0 ? undefined : pageXml(api, `sf:${name}`, page)]);
  }
  return members;
}

/**
 * The partner API has an `Id` of its own and then whatever was selected, so `Id` comes twice, as it does from Salesforce.
 * The enterprise API has what is not null, in the order of a WSDL.
 */
export function recordXml(api: Api, tag: string, selection: Selection, row: ShownRow | null): string {
  if (!row) return nil(tag);
  const { name: type } = selection.shape.channel;
  const members = membersOf(api, selection, row);
  const id = members.find(([name]) => name === RECORD_ID.name)?.[1] ?? nil('sf:Id');
  if (api === 'partner') {
    const content = members.map(([name, xml]) => xml ?? nil(`sf:${name}`)).join('');
    return `<${tag} xsi:type="sf:sObject"><sf:type>${type}</sf:type>${id}${content}</${tag}>`;
  }
  const others = members.filter(([name]) => name !== RECORD_ID.name).sort(([a], [b]) => (a < b ? -1 : 1));
  return `<${tag} xsi:type="sf:${type}">${id}${others.map(([, xml = '']) => xml).join('')}</${tag}>`;
}

export function pageXml(api: Api, tag: string, { selection, total, rows, locator }: Page): string {
  const records = rows.map((row) => recordXml(api, 'records', selection, row)).join('');
  const head = elements({ done: !locator, queryLocator: locator ?? null });
  return `<${tag} xsi:type="QueryResult">${head}${records}<size>${total}</size></${tag}>`;
}
