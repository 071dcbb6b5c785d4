import { createHmac, hash, randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { Client } from '../config/config.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../model/duration.ts';
import { Problem } from '../model/problem.ts';
import type { Services } from '../services/services.ts';
import {
  addSession,
  extendSession,
  findSession,
  removeSession,
  type SessionRow,
  trimSessions,
} from '../store/sessions.ts';
import type { Caller } from './caller.ts';

/** How long a client's token lasts after its last use. */
export const IDLE_LIMITS = { access: 2 * HOUR, refresh: 30 * DAY, console: 12 * HOUR } as const;
/** Sent to every node when a token has been revoked. */
export const REVOKED = 'revoked';

/** Use is written down this seldom, so that a busy client costs the store next to nothing. */
const EXTENSION_STEP = 5 * MINUTE;
/** How long a node that missed the signal may go on accepting a revoked token. */
const CACHE_LIFE = 5 * SECOND;
const TOKEN = /^00D\w{15}![\w-]{43}$/;

const digestOf = (token: string): string => hash('sha256', token, 'base64url');
const proofOf = (token: string, secret: string): string =>
  createHmac('sha256', token).update(secret).digest('base64url');
const expired = (): Problem => new Problem('unauthenticated', 'The token has expired or was revoked.');

async function mint(hub: Services, row: Omit<SessionRow, 'digest' | 'proof'>, secret: string): Promise<string> {
  const token = `${hub.config.organizationId}!${randomBytes(32).toString('base64url')}`;
  await hub.db.transaction(async (tx) => {
    trimSessions(tx, hub.clock.now());
    addSession(tx, { ...row, digest: digestOf(token), proof: proofOf(token, secret) });
  });
  return token;
}

/**
 * A `SessionId` that is good on every node by the time that it is given, until `validUntil`. Each one is a write to the
 * store, so use it for many messages.
 */
export function mintCallbackSession(hub: Services, { name }: { name: string }, validUntil: number): Promise<string> {
  return mint(hub, { kind: 'callback', subject: name, parent: null, expiresAt: validUntil }, '');
}

/** The token in an `Authorization` header: after `Bearer`, after `OAuth`, or bare. */
export function tokenOf({ headers }: IncomingMessage): string | undefined {
  return /^(?:(?:Bearer|OAuth) +)?(\S+)$/i.exec(headers.authorization ?? '')?.[1];
}

/** Issues and checks tokens. Every refusal is a `Problem`. */
export class Sessions {
  private cache = new Map<string, SessionRow>();
  private cachedSince = 0;

  constructor(
    private readonly hub: Services,
    until: AbortSignal,
  ) {
    hub.db.signals.on(REVOKED, () => this.forget(), until);
  }

  /** An access token that is issued under a refresh token is revoked with it. */
  issue(client: Client, kind: keyof typeof IDLE_LIMITS, refreshToken?: string): Promise<string> {
    const expiresAt = this.hub.clock.now() + IDLE_LIMITS[kind];
    const parent = refreshToken === undefined ? null : digestOf(refreshToken);
    return mint(this.hub, { kind, subject: client.name, parent, expiresAt }, client.secret);
  }

  /** Who has this access token, callback session or client's secret. */
  async callerOf(request: IncomingMessage, token = tokenOf(request)): Promise<Caller> {
    if (!token) throw new Problem('unauthenticated', 'The request has no token.');
    if (!TOKEN.test(token)) return { client: this.hub.gate.bySecret(request, token) };
    const row = await this.find(token);
    if (row.kind === 'access') return { client: await this.use(request, token, row, row.kind) };
    const destination = row.kind === 'callback' && this.hub.config.destinations.get(row.subject);
    if (destination && 'callback' in destination && destination.callback) return { destination };
    throw expired();
  }

  async holderOf(request: IncomingMessage, token: string, kind: 'refresh' | 'console'): Promise<Client> {
    const row = await this.find(token);
    if (row.kind !== kind) throw expired();
    return this.use(request, token, row, kind);
  }

  async revoke(token: string): Promise<void> {
    const { db } = this.hub;
    const digest = digestOf(token);
    // Anyone may ask, so a token that was never issued must not cost a write.
    if (!(await db.read((reader) => findSession(reader, digest)))) return;
    await db.transaction(async (tx) => removeSession(tx, digest));
    db.signals.send(REVOKED);
  }

  private async find(token: string): Promise<SessionRow> {
    if (performance.now() - this.cachedSince > CACHE_LIFE) this.forget();
    // A read that a revocation overtakes goes into the cache that was dropped.
    const { cache } = this;
    const digest = digestOf(token);
    const row = cache.get(digest) ?? (await this.hub.db.read((reader) => findSession(reader, digest)));
    if (!row || row.expiresAt <= this.hub.clock.now()) throw expired();
    cache.set(digest, row);
    return row;
  }

  private async use(
    request: IncomingMessage,
    token: string,
    row: SessionRow,
    kind: keyof typeof IDLE_LIMITS,
  ): Promise<Client> {
    const { config, gate, clock, db } = this.hub;
    const holder = config.clients.find(({ name }) => name === row.subject);
    if (!holder || proofOf(token, holder.secret) !== row.proof) throw expired();
    const client = gate.admit(request, holder);
    const expiresAt = clock.now() + IDLE_LIMITS[kind];
    if (expiresAt - row.expiresAt > EXTENSION_STEP) {
      await db.transaction(async (tx) => extendSession(tx, row.digest, expiresAt));
      this.cache.delete(row.digest);
    }
    return client;
  }

  private forget(): void {
    this.cache = new Map();
    this.cachedSince = performance.now();
  }
}
