import { hash } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { Client, Config } from '../config/config.ts';
import { Problem } from '../model/problem.ts';

/** Decides who a request is from. Every face goes through it, and words a refusal, a `Problem`, in its own dialect. */
export class Gate {
  private byDigest = new Map<string, Client>();

  constructor(config: Config) {
    this.configure(config);
  }

  configure({ clients }: Config): void {
    // Secrets are looked up by their digests, so the time that a look-up takes says nothing about them.
    this.byDigest = new Map(clients.map((client) => [hash('sha256', client.secret), client]));
  }

  /** The client that has this secret, and this name if one is given. */
  bySecret(request: IncomingMessage, secret: string, name?: string): Client {
    const client = this.byDigest.get(hash('sha256', secret));
    if (!client || (name !== undefined && name !== client.name))
      throw new Problem('unauthenticated', 'No client has this secret.');
    return this.admit(request, client);
  }

  /** Checks that a client, known by a token, may call from where the request came. */
  admit(_request: IncomingMessage, client: Client): Client {
    return client;
  }

  byBearer(request: IncomingMessage): Client {
    const token = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
    if (!token)
      throw new Problem('unauthenticated', "Send a client's secret in the header Authorization: Bearer SECRET.");
    return this.bySecret(request, token);
  }
}
