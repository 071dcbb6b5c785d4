import { hash } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { Client } from '../config/config.ts';
import { Problem } from '../model/problem.ts';

/** Gives the client that made a request, or throws. */
export type Authenticate = (request: IncomingMessage) => Client;

/** Secrets are looked up by their digests, so the time that a look-up takes says nothing about them. */
export function bearerAuthentication(clients: readonly Client[]): Authenticate {
  const byDigest = new Map(clients.map((client) => [hash('sha256', client.secret), client]));
  return ({ headers }) => {
    const token = /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1];
    if (!token)
      throw new Problem('unauthenticated', "Send a client's secret in the header Authorization: Bearer SECRET.");
    const client = byDigest.get(hash('sha256', token));
    if (!client) throw new Problem('unauthenticated', 'No client has this secret.');
    return client;
  };
}
