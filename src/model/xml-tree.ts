import { SaxesParser } from 'saxes';

export interface XmlNode {
  /** Without its prefix. */
  readonly name: string;
  readonly qualifiedName: string;
  readonly attributes: Record<string, string | undefined>;
  readonly parent?: XmlNode;
  readonly children: XmlNode[];
  text: string;
}

export interface XmlLimits {
  readonly depth?: number;
  /** Elements and attributes together. */
  readonly nodes?: number;
  readonly noDoctype?: boolean;
}

export const localName = (name: string): string => name.slice(name.indexOf(':') + 1);

/** Gives the root, or throws. saxes reads no DTD, so an entity that one declares is an error where it is used. */
export function parseXmlTree(xml: string, { depth = 100, nodes = Infinity, noDoctype }: XmlLimits = {}): XmlNode {
  const open: XmlNode[] = [];
  let root: XmlNode | undefined;
  const addText = (text: string): void => {
    const node = open.at(-1);
    if (node) node.text += text;
  };
  let seen = 0;
  const count = (): void => {
    if (++seen > nodes) throw new Error(`it has more than ${nodes} elements and attributes`);
  };
  const parser = new SaxesParser();
  parser.on('doctype', () => {
    if (noDoctype) throw new Error('it may have no DOCTYPE');
  });
  parser.on('attribute', count);
  parser.on('opentag', ({ name, attributes }) => {
    count();
    const parent = open.at(-1);
    const node: XmlNode = { name: localName(name), qualifiedName: name, attributes, parent, children: [], text: '' };
    if (open.push(node) > depth) throw new Error(`elements are nested more than ${depth} deep`);
    parent?.children.push(node);
    root ??= node;
  });
  parser.on('closetag', () => open.pop());
  parser.on('text', addText);
  parser.on('cdata', addText);
  // Trimming also removes a byte order mark.
  parser.write(xml.trim()).close();
  return root as XmlNode;
}

export function childNamed(node: XmlNode | undefined, name: string): XmlNode | undefined {
  return node?.children.find((child) => child.name === name);
}

export function childrenNamed(node: XmlNode | undefined, ...names: string[]): XmlNode[] {
  return node?.children.filter((child) => names.includes(child.name)) ?? [];
}

/** The first element of that name at any depth below. */
export function descendantNamed(node: XmlNode | undefined, name: string): XmlNode | undefined {
  for (const child of node?.children ?? []) {
    const found = child.name === name ? child : descendantNamed(child, name);
    if (found) return found;
  }
  return undefined;
}

/** The attribute's value here, or on the nearest ancestor that has it. */
export function inherited(node: XmlNode | undefined, attribute: string): string | undefined {
  return node && (node.attributes[attribute] ?? inherited(node.parent, attribute));
}

/** The namespace of a prefixed name as it is written at this place, by default the element's own. */
export function namespaceOf(node: XmlNode, name = node.qualifiedName): string {
  return inherited(node, name.includes(':') ? `xmlns:${name.split(':')[0]}` : 'xmlns') ?? '';
}
