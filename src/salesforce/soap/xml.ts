import { messageOf } from '../../model/problem.ts';
import { printable, type Value } from '../../model/values.ts';
import { escapeXml } from '../../model/xml-text.ts';
import { childNamed, localName, parseXmlTree, type XmlNode } from '../../model/xml-tree.ts';
import { SalesforceError } from '../salesforce-error.ts';

/** Enough for 200 records of 500 fields. */
const LIMITS = { depth: 32, nodes: 250_000, noDoctype: true };

/** Gives a request's root element. */
export function parseXml(xml: string): XmlNode {
  try {
    return parseXmlTree(xml, LIMITS);
  } catch (error) {
    throw new SalesforceError(400, 'INVALID_XML', `The XML cannot be read: ${messageOf(error).slice(0, 200)}`);
  }
}

/** The text of a child element, which is empty if there is none. */
export const textOf = (parent: XmlNode | undefined, name: string): string =>
  childNamed(parent, name)?.text.trim() ?? '';

/** An attribute under any prefix, since each client picks its own: `xsi:type` is `type`. */
export function attributeNamed({ attributes }: XmlNode, name: string): string | undefined {
  return Object.entries(attributes).find(([key]) => !key.startsWith('xmlns') && localName(key) === name)?.[1];
}

/** An element for each member, in order. Null is `xsi:nil`. */
export function elements(members: Readonly<Record<string, Value>>): string {
  return Object.entries(members)
    .map(([name, value]) =>
      value === null ? `<${name} xsi:nil="true"/>` : `<${name}>${escapeXml(String(value))}</${name}>`,
    )
    .join('');
}

/** Makes a message that may quote outside input fit to be an element's value. */
export function xmlSafe(message: string): string {
  return printable(message).replace(/[\uFFFE\uFFFF]/g, ' ');
}
