import type { Channel, Field } from '../../model/channel.ts';
import { childNamed, localName, type XmlNode } from '../../model/xml-tree.ts';
import { type Given, writable } from '../records/write.ts';
import { SalesforceError } from '../salesforce-error.ts';
import type { SoapRequest } from './call.ts';
import { attributeNamed } from './xml.ts';

/** XML Schema has more spellings than JSON, and .NET and Java send a date with a time or a zone. */
function inputOf(field: Field | undefined, text: string): string {
  if (!field || field.type === 'text' || field.type === 'id') return text;
  const value = text.trim();
  if (field.type === 'boolean' && (value === '1' || value === '0')) return String(value === '1');
  return (field.type === 'date' && /^\d{4}-\d\d-\d\d(?=[TZ+-])/.exec(value)?.[0]) || value;
}

/** One of a call's `sObjects`. As in Salesforce, an empty element changes nothing, and only `fieldsToNull` clears a field. */
export function readSObject(request: SoapRequest, element: XmlNode): { channel: Channel; given: Given } {
  const typeElement = request.api === 'partner' ? childNamed(element, 'type') : undefined;
  const type = typeElement?.text.trim() ?? localName(attributeNamed(element, 'type') ?? '');
  if (type === '') {
    const place = request.api === 'partner' ? 'a type element' : 'xsi:type';
    throw new SalesforceError(400, 'INVALID_TYPE', `Must send a concrete entity type, in ${place}.`);
  }
  const channel = writable(request, type);
  const given = new Map<string, unknown>();
  const set = (name: string, value: unknown): void => {
    const declared = channel.fields.get(name)?.name ?? name;
    if (given.has(declared) && given.get(declared) !== value) {
      throw new SalesforceError(400, 'INVALID_FIELD', `${declared} is given twice, with different values.`, [declared]);
    }
    given.set(declared, value);
  };
  for (const { name, text, children } of element.children.filter((child) => child !== typeElement)) {
    if (children.length > 0) throw new SalesforceError(400, 'INVALID_FIELD', `${name} must be a value, not a record.`);
    const value = name === 'fieldsToNull' ? text.trim() : inputOf(channel.fields.get(name), text);
    if (value === '') continue;
    if (name === 'fieldsToNull') set(value, null);
    else set(name, value);
  }
  return { channel, given: Object.fromEntries(given) };
}
