import type { IncomingMessage } from 'node:http';
import type { TLSSocket } from 'node:tls';
import { type CookieOptions, Router } from 'express';
import type { Client } from '../config/config.ts';
import { bodyReader } from '../ingest/read-body.ts';
import { Problem } from '../model/problem.ts';
import type { Route } from '../operations/request.ts';
import { OPERATIONS, type OperationName } from '../operations/table.ts';
import { send } from '../runtime/http.ts';
import type { Sessions } from '../salesforce/sessions.ts';
import type { Services } from '../services/services.ts';
import { CONSOLE_HEADER, SESSION_PATH } from './protocol.ts';

/** What the page is told when it is signed in. */
export interface Session {
  readonly client: string;
  readonly readOnly: boolean;
  readonly routes: Readonly<Record<OperationName, Route>>;
}

const readSecret = bodyReader(10_000);
const COOKIE = 'postrider';
const COOKIE_VALUE = new RegExp(`(?:^|; *)${COOKIE}=([^;]+)`);

function tokenOf({ headers }: IncomingMessage): string | undefined {
  return COOKIE_VALUE.exec(headers.cookie ?? '')?.[1];
}

/** Behind a proxy that ends TLS, only the page's origin shows that the browser uses it. */
function cookieOptions({ socket, headers }: IncomingMessage): CookieOptions {
  const secure = (socket as TLSSocket).encrypted || headers.origin?.startsWith('https:');
  return { httpOnly: true, sameSite: 'strict', secure, encode: String };
}

/** SameSite lets in other ports and subdomains. They cannot add a header, since the hub allows no other origin to. */
function requireOwnPage({ method, headers }: IncomingMessage): void {
  const site = headers['sec-fetch-site'] ?? 'none';
  if ((site === 'none' || site === 'same-origin') && (method === 'GET' || CONSOLE_HEADER in headers)) return;
  throw new Problem(
    'forbidden',
    "The console's cookie counts only on the console's own requests. Send a bearer token.",
  );
}

function requireViewer(client: Client): Client {
  if (client.admin || client.readOnly) return client;
  throw new Problem('forbidden', `The client ${client.name} is neither an admin nor read-only, so it has no console.`);
}

function sessionJson({ name, admin }: Client): string {
  const routes = Object.entries(OPERATIONS).map(([operation, { method, path }]) => [operation, { method, path }]);
  return JSON.stringify({ client: name, readOnly: !admin, routes: Object.fromEntries(routes) } satisfies Session);
}

export class ConsoleSessions {
  private loaded?: Promise<Sessions>;

  constructor(private readonly hub: Services) {}

  async clientOf(request: IncomingMessage): Promise<Client | undefined> {
    const token = tokenOf(request);
    if (token === undefined) return undefined;
    requireOwnPage(request);
    return requireViewer(await (await this.sessions()).holderOf(request, token, 'console'));
  }

  /** POST signs in with the secret as its body, GET says who is signed in, and DELETE signs out. */
  router(): Router {
    const router = Router();
    router
      .route(SESSION_PATH)
      .get(async (request, response) => {
        const client = await this.clientOf(request);
        if (!client) throw new Problem('unauthenticated', 'No one is signed in.');
        send(response, 200, 'application/json', sessionJson(client));
      })
      .post(async (request, response) => {
        requireOwnPage(request);
        const client = requireViewer(this.hub.gate.bySecret(request, (await readSecret(request, response)).trim()));
        response.cookie(COOKIE, await (await this.sessions()).issue(client, 'console'), cookieOptions(request));
        this.hub.logger.info(
          { client: client.name, address: this.hub.gate.addressOf(request) },
          `${client.name} signed in to the console.`,
        );
        send(response, 200, 'application/json', sessionJson(client));
      })
      .delete(async (request, response) => {
        requireOwnPage(request);
        await (await this.sessions()).revoke(tokenOf(request) ?? '');
        response.clearCookie(COOKIE, cookieOptions(request)).status(204).end();
      });
    return router;
  }

  /** They listen to the hub's own signals, and so need no end but the hub's. */
  private sessions(): Promise<Sessions> {
    this.loaded ??= import('../salesforce/sessions.ts').then(
      ({ Sessions }) => new Sessions(this.hub, new AbortController().signal),
    );
    return this.loaded;
  }
}
