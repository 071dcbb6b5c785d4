import { SaxesParser } from 'saxes';
import { messageOf } from '../../model/problem.ts';
import { printable, type Value } from '../../model/values.ts';
import { escapeXml } from '../../model/xml-text.ts';
import { SalesforceError } from '../salesforce-error.ts';

/** Names have no prefixes, since each client picks its own: `xsi:type` is the attribute `type`. */
export interface XmlElement {
  readonly name: string;
  readonly attributes: Readonly<Record<string, string | undefined>>;
  readonly children: XmlElement[];
  text: string;
}

const MAX_DEPTH = 32;
/** Elements and attributes together: enough for 200 records of 500 fields. */
const MAX_NODES = 250_000;

export const localName = (name: string): string => name.slice(name.indexOf(':') + 1);

/** Gives the root element. A document with a DTD is refused, so no entity is ever expanded. */
export function parseXml(xml: string): XmlElement {
  const document: XmlElement = { name: '', attributes: {}, children: [], text: '' };
  const path = [document];
  let nodes = 0;
  const count = (): void => {
    if (++nodes > MAX_NODES) throw new Error(`it has more than ${MAX_NODES} elements and attributes`);
  };
  const addText = (text: string): void => {
    (path.at(-1) as XmlElement).text += text;
  };

  const parser = new SaxesParser();
  parser.on('doctype', () => {
    throw new Error('SOAP allows no DOCTYPE');
  });
  parser.on('attribute', count);
  parser.on('opentag', (tag) => {
    count();
    if (path.length > MAX_DEPTH) throw new Error(`elements are nested more than ${MAX_DEPTH} deep`);
    const attributes = Object.entries(tag.attributes)
      .filter(([name]) => !name.startsWith('xmlns'))
      .map(([name, value]) => [localName(name), value]);
    const element = { name: localName(tag.name), attributes: Object.fromEntries(attributes), children: [], text: '' };
    (path.at(-1) as XmlElement).children.push(element);
    path.push(element);
  });
  parser.on('closetag', () => path.pop());
  parser.on('text', addText);
  parser.on('cdata', addText);
  try {
    parser.write(xml.trimStart()).close();
  } catch (error) {
    throw new SalesforceError(400, 'INVALID_XML', `The XML cannot be read: ${messageOf(error).slice(0, 200)}`);
  }
  return document.children[0] as XmlElement;
}

export function childOf(parent: XmlElement | undefined, name: string): XmlElement | undefined {
  return parent?.children.find((child) => child.name === name);
}

export function childrenOf(parent: XmlElement, name: string): XmlElement[] {
  return parent.children.filter((child) => child.name === name);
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
