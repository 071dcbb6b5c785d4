import type { SoapDestination } from '../../config/destination.ts';
import { messageOf } from '../../model/problem.ts';
import { childNamed, descendantNamed, parseXmlTree, type XmlNode } from '../../model/xml-tree.ts';
import type { Failure } from '../transport.ts';

const unfit = (reason: string): Failure => ({ code: 'no-acknowledgement', reason });

/** A service that uses MTOM wraps every reply in MIME parts, of which the envelope is the first. */
function unwrapped(text: string): string {
  const boundary = /^--\S+/.exec(text)?.[0];
  const part = boundary && text.split(boundary)[1];
  return part ? part.slice(part.search(/\r?\n\r?\n/)) : text;
}

function bodyOf(text: string): XmlNode | Failure {
  try {
    const root = parseXmlTree(unwrapped(text));
    const body = root.name === 'Envelope' ? childNamed(root, 'Body') : undefined;
    return body ?? unfit("The reply is not a SOAP envelope. Check that the destination's url names the service.");
  } catch (error) {
    return unfit(text ? `The reply is not well-formed XML: ${messageOf(error)}` : 'The reply is empty.');
  }
}

/** Gives nothing if the reply says that the call succeeded. A 2xx status alone does not. */
export function judgeReply({ call, expect }: SoapDestination, reply: string): Failure | undefined {
  const text = reply.trim();
  if (text === '' && !call.reply) return undefined;
  const body = bodyOf(text);
  if ('code' in body) return body;

  const fault = childNamed(body, 'Fault');
  if (fault) {
    const words = (descendantNamed(fault, 'faultstring') ?? descendantNamed(fault, 'Text'))?.text.trim();
    return { code: 'fault', reason: `The service answered with a SOAP Fault: ${words || 'it gave no reason.'}` };
  }
  if (!call.reply) return undefined;
  const { element, mayBeEmpty } = call.reply;
  if (!mayBeEmpty && !(element ? childNamed(body, element) : body.children[0])) {
    return unfit(`The reply's Body has no ${element ?? 'result'}, which the WSDL promises.`);
  }
  for (const [name, wanted] of Object.entries(expect)) {
    const found = descendantNamed(body, name)?.text.trim();
    if (found !== wanted)
      return { code: 'nack', reason: `The reply's ${name} must be ${wanted}, and is ${found ?? 'absent'}` };
  }
  return undefined;
}
