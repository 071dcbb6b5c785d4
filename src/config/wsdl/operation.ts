import type { Channel } from '../../model/channel.ts';
import { didYouMean } from '../../model/names.ts';
import { childNamed, childrenNamed, namespaceOf, type XmlNode } from '../../model/xml-tree.ts';
import { unique } from '../../runtime/collections.ts';
import type { Resolver } from '../resolver.ts';
import type { SoapCall } from '../soap-call.ts';
import { Contract, ContractError, targetNamespace } from './contract.ts';
import { type Given, Mapper } from './mapper.ts';
import { type Member, nameOf, Schema } from './schema.ts';

const VERSIONS: Readonly<Record<string, SoapCall['version']>> = {
  'http://schemas.xmlsoap.org/wsdl/soap/': '1.1',
  'http://schemas.xmlsoap.org/wsdl/soap12/': '1.2',
};

interface CallSettings {
  readonly wsdl: string;
  readonly operation: string;
  readonly port?: string;
  readonly soapVersion?: SoapCall['version'];
  readonly input: Given;
  readonly soapHeaders: Readonly<Record<string, Given>>;
}

interface Offer extends Pick<SoapCall, 'service' | 'port' | 'operation'> {
  readonly soapVersion: SoapCall['version'];
  /** The operation in its binding. */
  readonly node: XmlNode;
}

function offersOf(contract: Contract): Offer[] {
  const ports = contract.all('service').flatMap((service) => childrenNamed(service, 'port'));
  return ports.flatMap((port) => {
    const binding = contract.follow(port, 'binding', 'binding');
    const protocol = childNamed(binding, 'binding');
    const soapVersion = protocol && VERSIONS[namespaceOf(protocol)];
    if (!soapVersion) return [];
    const where = { service: nameOf(port.parent as XmlNode).name, port: nameOf(port).name, soapVersion };
    return childrenNamed(binding, 'operation').map((node) => ({ ...where, operation: nameOf(node).name, node }));
  });
}

/** The first that fits, as WSDLs list their usual port first. */
function choose(all: Offer[], settings: CallSettings, at: Resolver): Offer | undefined {
  if (all.length === 0) throw new ContractError('The file has no service with a SOAP port.');
  let offers = all;
  for (const key of ['operation', 'port', 'soapVersion'] as const) {
    const wanted = settings[key];
    if (wanted === undefined) continue;
    const choices = unique(offers.map((offer) => offer[key]));
    offers = offers.filter((offer) => offer[key] === wanted);
    if (offers.length === 0) return at.at(key).mistake(`The WSDL does not offer this. ${didYouMean(wanted, choices)}`);
  }
  return offers[0];
}

function partsOf(contract: Contract, user: XmlNode, keep: (name: string) => boolean): Member[] {
  const parts = childrenNamed(contract.follow(user, 'message', 'message'), 'part');
  return parts
    .filter((part) => keep(nameOf(part).name))
    .map((part) => {
      const node = part.attributes.element ? contract.follow(part, 'element', 'element') : part;
      return {
        kind: 'member',
        ...nameOf(node),
        ...(node === part && { namespace: '' }),
        node,
        optional: false,
        most: 1,
      };
    });
}

/** The parts of the input or the output, by where the binding puts them. */
function sideOf(contract: Contract, bound: XmlNode, side: string): { header: Member[]; body: Member[] } | undefined {
  const portType = contract.follow(bound.parent as XmlNode, 'type', 'portType');
  const declared = portType.children.find(({ attributes }) => attributes.name === bound.attributes.name);
  const message = childNamed(declared, side);
  if (!message) return undefined;
  const headers = childrenNamed(childNamed(bound, side), 'header');
  const header = headers.flatMap((node) => partsOf(contract, node, (name) => name === node.attributes.part));
  const listed = childNamed(childNamed(bound, side), 'body')?.attributes.parts?.split(/\s+/);
  const body = partsOf(contract, message, (name) => listed?.includes(name) ?? true);
  return { header, body: listed ? body : body.filter(({ node }) => !header.some((other) => other.node === node)) };
}

function callOf(contract: Contract, offer: Offer, settings: CallSettings, channel: Channel, at: Resolver): SoapCall {
  const { node, service, port, operation, soapVersion: version } = offer;
  const [input, output] = [sideOf(contract, node, 'input'), sideOf(contract, node, 'output')];
  if (!input) throw new ContractError(`${operation} takes no request.`);
  const { soapAction: action = '', style } = childNamed(node, 'operation')?.attributes ?? {};
  const isRpc = (style ?? childNamed(node.parent, 'binding')?.attributes.style) === 'rpc';
  const { use, encodingStyle, namespace } = childNamed(childNamed(node, 'input'), 'body')?.attributes ?? {};
  const mapper = new Mapper(new Schema(contract), channel, use === 'encoded');

  const given = settings.input;
  const only = !isRpc && input.body.length === 1 ? input.body[0] : undefined;
  const members = typeof given === 'string' ? {} : (given as Record<string, Given>);
  const parts = only
    ? [mapper.element(only, given, at.at('input'))]
    : mapper.children(input.body, members, at.at('input'));
  const wrapper = { name: operation, namespace: namespace ?? targetNamespace(node), attributes: [], children: parts };
  // WSDL cannot mark a header as optional, and most are.
  const headers = input.header.map((member) => ({ ...member, optional: true }));
  return {
    wsdl: settings.wsdl,
    service,
    port,
    operation,
    action,
    version,
    encodingStyle: use === 'encoded' ? encodingStyle : undefined,
    header: mapper.children(headers, settings.soapHeaders, at.at('soapHeaders')),
    body: isRpc ? [wrapper] : parts,
    reply: output && { element: isRpc ? undefined : output.body[0]?.name, mayBeEmpty: output.body.length === 0 },
  };
}

/** Reads the WSDL at a full path, and checks the mapping against it. */
export function resolveCall(settings: CallSettings, channel: Channel, at: Resolver): SoapCall | undefined {
  try {
    const contract = new Contract(settings.wsdl);
    const offer = choose(offersOf(contract), settings, at);
    return offer && callOf(contract, offer, settings, channel, at);
  } catch (error) {
    if (!(error instanceof ContractError)) throw error;
    return at.at('wsdl').mistake(error.message);
  }
}
