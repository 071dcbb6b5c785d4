import { localName, parseXmlTree, type XmlNode } from '../../model/xml-tree.ts';

/** A field as a listener's contract declares it. `type` has no prefix: `string`, `double`, `ID`. */
export interface ContractField {
  readonly name: string;
  readonly type: string;
  readonly required: boolean;
}

export interface ListenerContract {
  readonly object: string;
  readonly idType: string;
  /** Without `Id`, in the contract's order. */
  readonly fields: readonly ContractField[];
  readonly mostNotifications: number;
  readonly address?: string;
}

interface Declaration {
  readonly attributes: Readonly<Record<string, string | undefined>>;
  /** The elements declared directly inside it. */
  readonly members: Declaration[];
  base?: string;
}

/** Named elements and types, by `element notifications` or `complexType Account`, and the `address`. */
function readDeclarations(wsdl: string): Map<string, Declaration> {
  const declarations = new Map<string, Declaration>();
  const visit = ({ name: tag, attributes, parent, children }: XmlNode, owner?: Declaration): void => {
    const declaration: Declaration = { attributes, members: [] };
    const isGlobal = parent?.name === 'schema' && attributes.name !== undefined;
    if (isGlobal) declarations.set(`${tag} ${attributes.name}`, declaration);
    if (tag === 'address') declarations.set(tag, declaration);
    if (tag === 'element') owner?.members.push(declaration);
    if (attributes.base && owner) owner.base = localName(attributes.base);
    for (const child of children) visit(child, isGlobal || tag === 'element' ? declaration : owner);
  };
  visit(parseXmlTree(wsdl));
  return declarations;
}

/** Reads the WSDL of an outbound message, as Salesforce or the hub writes it. Throws if it is anything else. */
export function readWsdl(wsdl: string): ListenerContract {
  const declarations = readDeclarations(wsdl);
  const typeOf = (element?: Declaration): string => element?.base ?? localName(element?.attributes.type ?? '');
  const membersOf = (element?: Declaration): Declaration[] => {
    const type = declarations.get(`complexType ${typeOf(element)}`) ?? element;
    return [...(declarations.get(`complexType ${type?.base}`)?.members ?? []), ...(type?.members ?? [])];
  };
  const member = (element: Declaration | undefined, name: string): Declaration | undefined =>
    membersOf(element).find(({ attributes }) => attributes.name === name);

  const notification = member(declarations.get('element notifications'), 'Notification');
  const record = member(notification, 'sObject');
  if (!notification || !record) throw new Error('it declares no notifications with a Notification and an sObject');
  if (!declarations.has(`complexType ${typeOf(record)}`)) {
    throw new Error(`the type ${typeOf(record)} is not declared in the file itself`);
  }
  const fields = membersOf(record).map((element) => ({
    name: element.attributes.name ?? '',
    type: typeOf(element),
    required: element.attributes.minOccurs !== '0',
  }));
  const { maxOccurs = '1' } = notification.attributes;
  return {
    object: typeOf(record),
    idType: typeOf(member(record, 'Id')),
    fields: fields.filter(({ name }) => name !== 'Id' && name !== 'fieldsToNull'),
    mostNotifications: maxOccurs === 'unbounded' ? Number.POSITIVE_INFINITY : Number(maxOccurs),
    address: declarations.get('address')?.attributes.location,
  };
}
