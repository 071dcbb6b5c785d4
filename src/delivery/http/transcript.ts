import { STATUS_CODES } from 'node:http';
import type { Secrets } from '../../model/secrets.ts';
import type { Witness } from '../transport.ts';
import type { WireRequest } from './pool.ts';
import type { Reply } from './reply.ts';

const SHOWN_LENGTH = 20_000;
const CREDENTIAL_HEADER = /auth|cookie|token|secret|key|signature|session|location/i;

function message(start: string, headers: Reply['headers'], body: string, secrets: Secrets): string {
  const lines = Object.entries(headers)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name.toLowerCase()}: ${CREDENTIAL_HEADER.test(name) ? '***' : value}`);
  return secrets.excerpt([start, ...lines, '', body].join('\n').trimEnd(), SHOWN_LENGTH);
}

/** Shows both sides of an exchange. `address` stands in for the URL. */
export function show(witness: Witness, address: string, request: WireRequest, reply: Reply, secrets: Secrets): void {
  witness('request', message(`${request.method} ${address}`, request.headers, request.body.toString(), secrets));
  if (reply.status === undefined) return;
  witness('reply', message(`${reply.status} ${STATUS_CODES[reply.status] ?? ''}`, reply.headers, reply.text, secrets));
}
