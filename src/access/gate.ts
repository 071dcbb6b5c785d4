import { hash } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { TLSSocket } from 'node:tls';
import proxyAddr from 'proxy-addr';
import type { Client, Config } from '../config/config.ts';
import { Problem } from '../model/problem.ts';
import type { Clock } from '../runtime/clock.ts';
import { GuessLimit } from './guess-limit.ts';

type AddressTest = (address: string, hop: number) => boolean;

/** A secret this long cannot be guessed, so its client is never shut out by a guesser who shares its address. */
const UNGUESSABLE = 32;

/** Decides who a request is from. Every face goes through it, and words a refusal, a `Problem`, in its own dialect. */
export class Gate {
  private byDigest = new Map<string, Client>();
  private allowLists = new Map<string, AddressTest>();
  private isProxy: AddressTest = () => false;
  private wantsCertificate = false;
  private readonly guesses: GuessLimit;

  constructor(config: Config, clock: Clock) {
    this.guesses = new GuessLimit(() => clock.now());
    this.configure(config);
  }

  configure({ clients, listen }: Config): void {
    // Secrets are looked up by their digests, so the time that a look-up takes says nothing about them.
    this.byDigest = new Map(clients.map((client) => [hash('sha256', client.secret), client]));
    this.allowLists = new Map(
      clients.flatMap(({ name, allow }) => (allow ? [[name, proxyAddr.compile([...allow])]] : [])),
    );
    this.isProxy = proxyAddr.compile([...listen.proxies]);
    this.wantsCertificate = listen.tls?.ca !== undefined;
  }

  /** X-Forwarded-For counts only as far back as it was written by declared proxies. */
  addressOf(request: IncomingMessage): string {
    return proxyAddr(request, this.isProxy) ?? '';
  }

  /** False where client certificates are required and the connection has no good one. */
  trusts({ socket }: IncomingMessage): boolean {
    return !this.wantsCertificate || (socket as TLSSocket).authorized;
  }

  checkConnection(request: IncomingMessage): void {
    if (this.trusts(request)) return;
    const { socket } = request;
    const presented = (socket as TLSSocket).getPeerX509Certificate();
    const cause = presented
      ? `The one given is not trusted (${(socket as TLSSocket).authorizationError}).`
      : 'None was given.';
    throw new Problem('forbidden', `This hub requires a client certificate. ${cause}`);
  }

  /** The client that has this secret, and this name if one is given. */
  bySecret(request: IncomingMessage, secret: string, name?: string): Client {
    const digest = hash('sha256', secret);
    const holder = this.byDigest.get(digest);
    const client = name === undefined || name === holder?.name ? holder : undefined;
    if (client && secret.length >= UNGUESSABLE) return this.admit(request, client);

    // A right guess must be refused like a wrong one, or the limit would slow nothing.
    const address = this.addressOf(request);
    if (this.guesses.isSpent(address))
      throw new Problem('too-many-guesses', 'Too many wrong secrets have come from this address. Wait a little.');
    if (client) return this.admit(request, client);
    this.guesses.noteWrong(address, digest);
    throw new Problem('unauthenticated', 'No client has this secret.');
  }

  byBearer(request: IncomingMessage): Client {
    const token = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
    if (!token)
      throw new Problem('unauthenticated', "Send a client's secret in the header Authorization: Bearer SECRET.");
    return this.bySecret(request, token);
  }

  /** Checks that a client, known by its secret or a token, may call from where the request came. */
  admit(request: IncomingMessage, client: Client): Client {
    const { name, certificate } = client;
    if (this.allowLists.get(name)?.(this.addressOf(request), 0) === false) {
      throw new Problem(
        'forbidden',
        `The client ${name} may not call from ${this.addressOf(request)}. See clients.${name}.allow and listen.proxies.`,
      );
    }
    if (
      certificate &&
      !(request.socket as TLSSocket).getPeerX509Certificate()?.checkHost(certificate, { wildcards: false })
    ) {
      throw new Problem('forbidden', `The client ${name} must present a certificate for ${certificate}.`);
    }
    return client;
  }
}
