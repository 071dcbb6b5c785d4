import { childrenNamed, inherited, localName, namespaceOf, type XmlNode } from '../../model/xml-tree.ts';
import type { XmlName } from '../soap-call.ts';
import { type Contract, targetNamespace } from './contract.ts';

const XSD = 'http://www.w3.org/2001/XMLSchema';
const BUILT_IN = new Set([XSD, 'http://schemas.xmlsoap.org/soap/encoding/']);

/** A declared element or attribute. */
export interface Member extends XmlName {
  readonly kind: 'member';
  /** Where its type is stated. A wildcard has none. */
  readonly node?: XmlNode;
  readonly optional: boolean;
  readonly most: number;
}

export interface Group {
  readonly kind: 'sequence' | 'choice';
  readonly optional: boolean;
  readonly parts: readonly (Member | Group)[];
}

/** What an element or an attribute may hold. */
export interface Shape {
  readonly type?: XmlName;
  /** The built-in type from which its text derives, if it holds text. */
  readonly builtIn?: string;
  readonly choices?: readonly string[];
  readonly attributes: readonly Member[];
  readonly parts: readonly (Member | Group)[];
}

export const WILDCARD = '*';
const ANYTHING: Shape = { builtIn: 'anyType', attributes: [], parts: [] };

export function nameOf(node: XmlNode): XmlName {
  return { name: node.attributes.name ?? '', namespace: targetNamespace(node) };
}

export function membersOf(parts: Shape['parts']): Member[] {
  return parts.flatMap((part) => (part.kind === 'member' ? [part] : membersOf(part.parts)));
}

/** Reads one level of a schema at a time, so that a type may contain itself. */
export class Schema {
  constructor(readonly contract: Contract) {}

  /** The shape of an element, an attribute or a message's part, or with `base`, of what a type derives from. */
  shapeOf(node: XmlNode | undefined, attribute = 'type'): Shape {
    const name = node?.attributes[attribute];
    if (!node || !name) {
      const [inline] = childrenNamed(node, 'complexType', 'simpleType');
      return inline ? this.shapeOfType(inline) : ANYTHING;
    }
    const type = { name: localName(name), namespace: namespaceOf(node, name) };
    if (BUILT_IN.has(type.namespace)) return { ...ANYTHING, type, builtIn: type.name };
    return this.shapeOfType(this.contract.follow(node, attribute, 'complexType', 'simpleType'));
  }

  shapeOfType(node: XmlNode): Shape {
    const type = node.attributes.name ? nameOf(node) : undefined;
    const [content = node] = childrenNamed(node, 'complexContent', 'simpleContent');
    const [derived] = childrenNamed(content, 'extension', 'restriction');
    if (!derived && node.name === 'simpleType') return { ...ANYTHING, type };
    const own = { attributes: this.attributesIn(derived ?? node), parts: this.partsIn(derived ?? node) };
    if (!derived) return { type, ...own };

    const base = this.shapeOf(derived, 'base');
    const choices = childrenNamed(derived, 'enumeration').map(({ attributes }) => attributes.value ?? '');
    const kept = base.attributes.filter(({ name }) => !own.attributes.some((other) => other.name === name));
    return {
      type,
      builtIn: content.name === 'complexContent' ? undefined : base.builtIn,
      choices: choices.length > 0 ? choices : base.choices,
      attributes: [...kept, ...own.attributes],
      parts: derived.name === 'extension' ? [...base.parts, ...own.parts] : own.parts,
    };
  }

  private attributesIn(parent: XmlNode): Member[] {
    return childrenNamed(parent, 'attribute', 'attributeGroup').flatMap((node) => {
      const { ref, use } = node.attributes;
      if (ref?.startsWith('xml:') || (ref && BUILT_IN.has(namespaceOf(node, ref)))) return [];
      if (node.name === 'attribute') return [this.member(node, use !== 'required', 1)];
      return this.attributesIn(this.contract.follow(node, 'ref', node.name));
    });
  }

  private partsIn(parent: XmlNode, repeats = 1): (Member | Group)[] {
    return childrenNamed(parent, 'element', 'any', 'group', 'sequence', 'all', 'choice').map((node): Member | Group => {
      const { minOccurs, maxOccurs = '1', namespace } = node.attributes;
      const optional = minOccurs === '0';
      const most = repeats * (maxOccurs === 'unbounded' ? Number.POSITIVE_INFINITY : Number(maxOccurs));
      if (node.name === 'element') return this.member(node, optional, most);
      if (node.name === 'any') {
        const own = namespace === '##targetNamespace' ? targetNamespace(node) : '';
        return { kind: 'member', name: WILDCARD, namespace: own, optional: true, most };
      }
      const parts = this.partsIn(node.name === 'group' ? this.contract.follow(node, 'ref', 'group') : node, most);
      if (node.name !== 'choice') return { kind: 'sequence', optional, parts };
      // A choice that repeats may take each of its parts in turn.
      if (most > 1) return { kind: 'sequence', optional, parts: parts.map((part) => ({ ...part, optional: true })) };
      return { kind: 'choice', optional, parts };
    });
  }

  private member(use: XmlNode, optional: boolean, most: number): Member {
    const node = use.attributes.ref ? this.contract.follow(use, 'ref', use.name) : use;
    const form = node === use ? (use.attributes.form ?? inherited(use, `${use.name}FormDefault`)) : 'qualified';
    return { kind: 'member', ...nameOf(node), ...(form !== 'qualified' && { namespace: '' }), node, optional, most };
  }
}
