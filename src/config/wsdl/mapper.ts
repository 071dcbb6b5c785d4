import type { Channel } from '../../model/channel.ts';
import { didYouMean } from '../../model/names.ts';
import type { Resolver } from '../resolver.ts';
import { resolveTemplate } from '../sections/message-fields.ts';
import type { MappedElement, MappedValue } from '../soap-call.ts';
import { type Group, type Member, membersOf, type Schema, type Shape, WILDCARD } from './schema.ts';
import { mayBeEmpty, misfit } from './value-check.ts';

/** What the config gives for an element: its text, its members, or a list if it repeats. */
export type Given = string | Given[] | { [name: string]: Given };
type Members = Readonly<Record<string, Given>>;

const QUOTES = "Must be text. Put quotes round a field: '{{Name}}'";
const XML_NAME = /^[A-Za-z_][\w.-]*$/;

/** Lays the config's mapping over the schema, and reports where the two disagree. */
export class Mapper {
  constructor(
    private readonly schema: Schema,
    private readonly channel: Channel,
    /** SOAP encoding has each element state its type. */
    private readonly encoded: boolean,
  ) {}

  /** The elements that fill some content, in the schema's order. `others` are the keys that are not elements. */
  children(parts: Shape['parts'], given: Members, at: Resolver, others: readonly string[] = []): MappedElement[] {
    const known = [...membersOf(parts).map(({ name }) => name), ...others];
    const rest = Object.keys(given).filter((key) => !known.includes(key) || key === WILDCARD);
    const undeclared = rest.filter((key) => known.includes(WILDCARD) && XML_NAME.test(key));
    for (const key of rest.filter((key) => !undeclared.includes(key))) {
      at.at(key).mistake(`The WSDL has no ${key} here. ${didYouMean(key, known)}`);
    }
    const isGiven = (part: Member | Group): boolean => membersOf([part]).some(({ name }) => Object.hasOwn(given, name));
    const names = (group: Shape['parts']): string[] => membersOf(group).map(({ name }) => name);

    const fill = (part: Member | Group, inOptional = false): MappedElement[] => {
      if (part.kind === 'member' && part.name === WILDCARD) {
        return undeclared.splice(0).flatMap((name) => this.occurrences({ ...part, name }, given[name], at));
      }
      if (part.kind === 'member') {
        const member = isGiven(part) && inOptional ? { ...part, optional: true } : part;
        return this.occurrences(member, isGiven(part) ? given[part.name] : undefined, at);
      }
      if (part.optional && !isGiven(part) && !names([part]).includes(WILDCARD)) return [];
      if (part.kind === 'sequence') return part.parts.flatMap((inner) => fill(inner));
      const chosen = part.parts.filter(isGiven);
      if (chosen.length > 1 || (chosen.length === 0 && !part.parts.some(({ optional }) => optional))) {
        at.mistake(`The WSDL wants one of ${names(chosen.length > 1 ? chosen : part.parts).join(', ')}.`);
      }
      return chosen.flatMap((inner) => fill(inner, part.optional));
    };
    return parts.flatMap((part) => fill(part));
  }

  element(member: Member, given: Given, at: Resolver): MappedElement {
    const { name, namespace, optional, node } = member;
    // YAML reads a bare {{Name}} as a map.
    if (Object.keys(given).some((key) => key.startsWith('{'))) return this.hollow(member, at, QUOTES);
    const members: Members = typeof given === 'string' ? (given ? { $value: given } : {}) : (given as Members);
    const subtype = members.$type === undefined ? undefined : this.subtype(String(members.$type), at.at('$type'));
    const shape = subtype ?? this.schema.shapeOf(node);
    const others = [...shape.attributes.map((attribute) => `@${attribute.name}`), '$type'];
    const holdsText = shape.builtIn !== undefined;
    if (!holdsText && typeof given === 'string' && given) {
      const inside = membersOf(shape.parts).map((inner) => inner.name);
      return this.hollow(
        member,
        at,
        `${name} holds elements, not text. Give a map of them: ${inside.slice(0, 12).join(', ')}.`,
      );
    }
    return {
      name,
      namespace,
      optional,
      nillable: this.encoded || /^(true|1)$/.test(node?.attributes.nillable ?? ''),
      xsiType: subtype || this.encoded ? shape.type : undefined,
      attributes: shape.attributes.flatMap((attribute) => {
        const key = `@${attribute.name}`;
        const text = members[key];
        if (text === undefined) return this.absent(attribute, `'${key}'`, at);
        return [
          { ...attribute, node: undefined, ...this.value(text, this.schema.shapeOf(attribute.node), at.at(key)) },
        ];
      }),
      children: this.children(shape.parts, members, at, holdsText ? [...others, '$value'] : others),
      value: holdsText ? this.value(members.$value ?? '', shape, at) : undefined,
    };
  }

  private occurrences(member: Member, given: Given | undefined, at: Resolver): MappedElement[] {
    if (given === undefined) return this.absent(member, member.name, at);
    const here = at.at(member.name);
    if (!Array.isArray(given)) return [this.element(member, given, here)];
    if (given.length > member.most) here.mistake(`The WSDL allows at most ${member.most} of these.`);
    return given.map((item, index) => this.element(member, item, here.at(index)));
  }

  private hollow({ name, namespace }: Member, at: Resolver, mistake: string): MappedElement {
    at.mistake(mistake);
    return { name, namespace, attributes: [], children: [] };
  }

  private absent({ optional }: Member, key: string, at: Resolver): never[] {
    if (!optional) at.mistake(`The WSDL requires ${key} here.`);
    return [];
  }

  private value(given: Given, shape: Shape, at: Resolver): MappedValue {
    if (typeof given !== 'string') at.mistake(QUOTES);
    const template = resolveTemplate(typeof given === 'string' ? given : '', this.channel, at);
    const reason = misfit(template, shape);
    if (reason) at.mistake(reason);
    return { template, mayBeEmpty: mayBeEmpty(shape) };
  }

  private subtype(name: string, at: Resolver): Shape | undefined {
    const types = this.schema.contract.all('complexType');
    const found = types.find(({ attributes }) => attributes.name === name);
    if (found) return this.schema.shapeOfType(found);
    const names = types.map(({ attributes }) => String(attributes.name));
    return at.mistake(`The WSDL has no type named ${name}. ${didYouMean(name, names)}`);
  }
}
