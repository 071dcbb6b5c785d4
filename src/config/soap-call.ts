import type { Template } from './destination.ts';

export interface XmlName {
  readonly name: string;
  /** Empty for none. */
  readonly namespace: string;
}

export interface MappedValue {
  readonly template: Template;
  /** Whether empty text is a value of its type. */
  readonly mayBeEmpty: boolean;
}

export interface MappedAttribute extends XmlName, MappedValue {
  readonly optional: boolean;
}

/** An element of a request, with what fills it. Attributes and children are in the schema's order. */
export interface MappedElement extends XmlName {
  readonly optional?: boolean;
  readonly nillable?: boolean;
  readonly xsiType?: XmlName;
  readonly attributes: readonly MappedAttribute[];
  readonly children: readonly MappedElement[];
  readonly value?: MappedValue;
}

/** One operation of a WSDL, and how a message becomes its request. */
export interface SoapCall {
  readonly wsdl: string;
  readonly service: string;
  readonly port: string;
  readonly operation: string;
  readonly action: string;
  readonly version: '1.1' | '1.2';
  readonly encodingStyle?: string;
  readonly header: readonly MappedElement[];
  readonly body: readonly MappedElement[];
  /** Absent for a one-way operation. `element` is absent when the WSDL does not fix what the reply's Body holds. */
  readonly reply?: { readonly element?: string; readonly mayBeEmpty: boolean };
}

/** The templates in these elements, at any depth, with the name of what each fills. */
export function valuesIn(elements: readonly MappedElement[]): { name: string; template: Template }[] {
  return elements.flatMap(({ name, value, attributes, children }) => [
    ...(value ? [{ name, template: value.template }] : []),
    ...attributes,
    ...valuesIn(children),
  ]);
}
