import { loneField } from '../../config/destination.ts';
import { fieldsIn } from '../../config/sections/message-fields.ts';
import { type MappedAttribute, type MappedElement, type MappedValue, valuesIn } from '../../config/soap-call.ts';
import { escapeXml } from '../../model/xml-text.ts';
import { sequence, textWriter, valueReader, type Writer } from '../templates.ts';
import type { Notification } from '../transport.ts';

/** A record lacks a value that the WSDL requires. */
export class MissingValue extends Error {}

/** A parser turns these into spaces in an attribute. */
const escapeAttribute = (text: string): string => escapeXml(text).replace(/[\t\n]/g, (c) => `&#${c.charCodeAt(0)};`);

function valueWriter({ template }: MappedValue, protect: (text: string) => string): Writer {
  return textWriter(
    template.map((part) => (typeof part === 'string' ? protect(part) : part)),
    protect,
  );
}

/** What stands for null where the WSDL requires something. */
function required(name: string, { template, mayBeEmpty }: MappedValue, write: Writer): Writer {
  if (mayBeEmpty) return write;
  return () => {
    throw new MissingValue(`The WSDL requires ${name}, and the record has no ${loneField(template)?.name}.`);
  };
}

function unlessNull(templates: MappedValue['template'][], write: Writer, otherwise: Writer): Writer {
  const readers = fieldsIn(...templates).map(valueReader);
  if (readers.length === 0) return write;
  return (notification: Notification) =>
    (readers.some((read) => read(notification) !== null) ? write : otherwise)(notification);
}

function attributeWriter(attribute: MappedAttribute, index: number): Writer {
  const { name, namespace, template, optional } = attribute;
  const start = namespace ? ` xmlns:a${index}="${escapeXml(namespace)}" a${index}:${name}="` : ` ${name}="`;
  const write = sequence([start, valueWriter(attribute, escapeAttribute), '"']);
  return loneField(template)
    ? unlessNull([template], write, optional ? () => '' : required(name, attribute, write))
    : write;
}

/**
 * Writes a mapped element. The `soap` package's own writer is not used: it puts inherited and referenced elements in
 * the wrong namespace, and a service may then drop them without a word.
 */
export function elementWriter(element: MappedElement, outerNamespace = '', extra = ''): Writer {
  const { name, namespace, xsiType, value, optional, nillable } = element;
  const start = [
    `<${name}${namespace === outerNamespace ? '' : ` xmlns="${escapeXml(namespace)}"`}${extra}`,
    xsiType ? ` xmlns:t="${escapeXml(xsiType.namespace)}" xsi:type="t:${xsiType.name}"` : '',
    ...element.attributes.map(attributeWriter),
  ];
  const content = value ? [valueWriter(value, escapeXml)] : element.children.map((c) => elementWriter(c, namespace));
  const write = sequence([...start, '>', ...content, `</${name}>`]);

  if (value && loneField(value.template)) {
    const missing = optional ? () => '' : required(name, value, write);
    return unlessNull([value.template], write, nillable ? sequence([...start, ' xsi:nil="true"/>']) : missing);
  }
  if (value || !optional) return write;
  // An optional group is left out if all its fields are null, unless a nil inside it has a value to clear.
  const inside = valuesIn([element]).map(({ template }) => template);
  return element.children.some((child) => child.nillable) ? write : unlessNull(inside, write, () => '');
}
