import { SaxesParser } from 'saxes';
import { messageOf } from '../../model/problem.ts';
import { shown } from '../../model/values.ts';
import { localName } from '../../model/xml-tree.ts';
import type { Failure } from '../transport.ts';

const MAX_DEPTH = 100;
const EXPECTED =
  'The listener must answer with a SOAP envelope whose Body holds <notificationsResponse><Ack>true</Ack></notificationsResponse>.';
const NACK: Failure = { code: 'nack', reason: 'The listener answered with Ack false. Its log may say why.' };

interface Reply {
  root?: string;
  acks: string[];
  /** The text of the Fault, if there is one. */
  fault?: string;
  /** Why the XML could not be read to its end. */
  error?: string;
}

/**
 * Finds elements by their local names, since working listeners use every prefix and namespace, or none. It builds no
 * tree, so that a Fault is found even in a reply that is not well-formed.
 */
function parse(xml: string): Reply {
  const reply: Reply = { acks: [] };
  const path: string[] = [];
  let bodyChildren = 0;
  // Deeper than this, an Ack could be a record's own field in an echo of the request.
  const inAck = (): boolean =>
    path.at(-1) === 'Ack' && path[1] === 'Body' && bodyChildren === 1 && (path.length === 4 || path.length === 5);
  const onText = (text: string): void => {
    if (inAck()) reply.acks[reply.acks.length - 1] += text;
    if (path.includes('Fault') && /^(faultstring|Text)$/.test(path.at(-1) as string)) reply.fault += text;
  };

  // saxes reads no DTD, so an entity that one declares is an error where it is used.
  const parser = new SaxesParser();
  parser.on('opentag', ({ name }) => {
    const tag = localName(name);
    if (path.push(tag) > MAX_DEPTH) throw new Error(`elements are nested more than ${MAX_DEPTH} deep`);
    reply.root ??= tag;
    if (path.length === 3 && path[1] === 'Body') bodyChildren++;
    if (tag === 'Fault') reply.fault ??= '';
    if (inAck()) reply.acks.push('');
  });
  parser.on('closetag', () => path.pop());
  parser.on('text', onText);
  parser.on('cdata', onText);
  try {
    parser.write(xml).close();
  } catch (error) {
    reply.error = messageOf(error).replace(/\.$/, '');
  }
  return reply;
}

function missing(what: string, advice = EXPECTED): Failure {
  return { code: 'no-acknowledgement', reason: `${what} ${advice}` };
}

/** Gives nothing if the reply acknowledges the request, and otherwise what is wrong with it. */
export function readAcknowledgement(reply: string): Failure | undefined {
  // Trimming also removes a byte order mark.
  const text = reply.trim();
  if (text === '') return missing('The reply is empty.');
  if (/^[{[]/.test(text)) return missing('The reply is JSON.');
  if (!text.startsWith('<')) return missing('The reply starts with plain text.');
  if (/^<(!doctype html|html)/i.test(text)) {
    return missing(
      'The reply is a web page.',
      "Check that the destination's url names the listener, and that no login page is in the way.",
    );
  }

  const { root, acks, fault, error } = parse(text);
  if (fault !== undefined) {
    return {
      code: 'fault',
      reason: `The listener answered with a SOAP Fault: ${fault.trim().replace(/\s+/g, ' ') || 'it gave no reason.'}`,
    };
  }
  if (error) return missing(`The reply is not well-formed XML (${error}).`);
  if (root !== 'Envelope') return missing(`The reply starts with the element ${shown(root)}, not with Envelope.`);
  if (acks.length === 0) return missing('The reply has no Ack where it belongs.');
  const refusal = acks.map((ack) => ack.trim()).find((ack) => ack !== 'true' && ack !== '1');
  if (refusal === undefined) return undefined;
  if (refusal === 'false' || refusal === '0') return NACK;
  return missing(
    `The reply's Ack is ${refusal ? shown(refusal) : 'empty'}.`,
    'It must be true or false, in lower case.',
  );
}
