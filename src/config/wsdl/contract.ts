import { readFileSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { messageOf } from '../../model/problem.ts';
import { inherited, localName, namespaceOf, parseXmlTree, type XmlNode } from '../../model/xml-tree.ts';

/** The WSDL cannot be read, or lacks what is asked of it. */
export class ContractError extends Error {}

/** A WSDL and the files that it imports. Nothing is fetched, so a config means the same whenever it is loaded. */
export class Contract {
  private readonly definitions = new Map<string, XmlNode>();
  private readonly files = new Set<string>();
  private readonly notFetched: string[] = [];

  constructor(path: string) {
    this.read(path);
  }

  all(kind: string): XmlNode[] {
    return [...this.definitions.values()].filter((node) => node.name === kind);
  }

  /** What one of a node's attributes refers to. Throws if that is of none of these kinds. */
  follow(from: XmlNode, attribute: string, ...kinds: string[]): XmlNode {
    const name = from.attributes[attribute] ?? '';
    const key = `${localName(name)} ${namespaceOf(from, name)}`;
    const found = kinds.map((kind) => this.definitions.get(`${kind} ${key}`)).find(Boolean);
    if (found) return found;
    const [remote] = this.notFetched;
    const advice = remote
      ? ` It imports ${remote}, which is not fetched. Save that file, and import it by its name.`
      : '';
    throw new ContractError(`The WSDL does not define the ${attribute} ${name}.${advice}`);
  }

  /** An included schema with no namespace of its own takes that of the one that includes it. */
  private read(path: string, includedInto?: string): void {
    const key = `${path} ${includedInto ?? ''}`;
    if (this.files.has(key)) return;
    this.files.add(key);
    let root: XmlNode;
    try {
      root = parseXmlTree(readFileSync(path, 'utf8'));
    } catch (error) {
      throw new ContractError(`Cannot read ${basename(path)} as XML in UTF-8: ${messageOf(error)}`);
    }
    if (includedInto && !root.attributes.targetNamespace) {
      root.attributes.targetNamespace = includedInto;
      root.attributes.xmlns ??= includedInto;
    }
    this.index(root, dirname(path));
  }

  private index(parent: XmlNode, folder: string): void {
    const namespace = parent.attributes.targetNamespace ?? '';
    for (const node of parent.children) {
      const { name, schemaLocation, location = schemaLocation } = node.attributes;
      if (node.name === 'types' || node.name === 'schema') this.index(node, folder);
      else if (name) this.definitions.set(`${node.name} ${name} ${namespace}`, node);
      else if (location && /^https?:/i.test(location)) this.notFetched.push(location);
      else if (location) this.read(resolve(folder, location), node.name === 'include' ? namespace : undefined);
    }
  }
}

/** The namespace of what a schema or a WSDL defines at this place. */
export function targetNamespace(node: XmlNode): string {
  if (node.name === 'schema') return node.attributes.targetNamespace ?? '';
  return node.parent ? targetNamespace(node.parent) : (inherited(node, 'targetNamespace') ?? '');
}
