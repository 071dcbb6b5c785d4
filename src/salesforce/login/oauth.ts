import { createHmac } from 'node:crypto';
import { unescape as percentDecode } from 'node:querystring';
import type { Client } from '../../config/config.ts';
import { bodyReader } from '../../ingest/read-body.ts';
import { Problem } from '../../model/problem.ts';
import { type Exchange, instanceUrl, replyJson, splitUrl } from '../exchange.ts';
import { asSalesforceError } from '../salesforce-error.ts';
import { identityPath } from './identity.ts';

interface Grant {
  /** OAuth's name for credentials that are wrong, and what to check. */
  readonly refusal: readonly [error: string, description: string];
  check(exchange: Exchange, form: URLSearchParams): Promise<{ client: Client; refreshToken?: string }>;
}

const GRANTS: ReadonlyMap<string, Grant> = new Map(
  Object.entries<Grant>({
    client_credentials: {
      refusal: ['invalid_client', "invalid client credentials: client_id is a client's name, client_secret its secret"],
      async check({ hub, request }, form) {
        const basic = /^Basic +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
        const pair = basic && /^([^:]*):(.*)$/.exec(Buffer.from(basic, 'base64').toString());
        if (!pair)
          return { client: hub.gate.bySecret(request, form.get('client_secret') ?? '', form.get('client_id') ?? '') };
        const [, name = '', secret = ''] = pair;
        try {
          return { client: hub.gate.bySecret(request, secret, name) };
        } catch (error) {
          // OAuth has the secret percent-encoded here. Some clients do that, and others do not.
          if (!isWrongSecret(error) || percentDecode(secret) === secret) throw error;
          return { client: hub.gate.bySecret(request, percentDecode(secret), name) };
        }
      },
    },
    password: {
      refusal: ['invalid_grant', "authentication failure: username is a client's name, password its secret"],
      async check({ hub, sessions, request }, form) {
        const client = hub.gate.bySecret(request, form.get('password') ?? '', form.get('username') ?? '');
        return { client, refreshToken: await sessions.issue(client, 'refresh') };
      },
    },
    refresh_token: {
      refusal: ['invalid_grant', 'expired access/refresh token'],
      async check({ sessions, request }, form) {
        const refreshToken = form.get('refresh_token') ?? '';
        return { client: await sessions.holderOf(request, refreshToken, 'refresh'), refreshToken };
      },
    },
  }),
);

const isWrongSecret = (error: unknown): boolean => error instanceof Problem && error.code === 'unauthenticated';

const ERRORS: Readonly<Record<number, string>> = {
  403: 'access_denied',
  429: 'rate_limit_exceeded',
  500: 'server_error',
  503: 'temporarily_unavailable',
};

function refuse({ response }: Exchange, status: number, error: string, description: string): void {
  replyJson(response, status, { error, error_description: description });
}

function fail(exchange: Exchange, error: unknown): void {
  const { status, message } = asSalesforceError(error, exchange.hub.logger);
  refuse(exchange, status, ERRORS[status] ?? 'invalid_request', message);
}

const readBody = bodyReader(64 * 1024);

/** Salesforce takes the parameters from the query as well as from the body. */
async function readForm({ request, response }: Exchange): Promise<URLSearchParams> {
  const body = new URLSearchParams(await readBody(request, response));
  return new URLSearchParams([...body, ...splitUrl(request.url ?? '').query]);
}

export async function serveToken(exchange: Exchange): Promise<void> {
  const { hub, sessions, request, response } = exchange;
  if (request.method !== 'POST') return refuse(exchange, 400, 'invalid_request', 'must use HTTP POST');
  let grant: Grant | undefined;
  try {
    const form = await readForm(exchange);
    grant = GRANTS.get(form.get('grant_type') ?? '');
    if (!grant) {
      const description = `grant type not supported: post a form whose grant_type is one of ${[...GRANTS.keys()].join(', ')}`;
      return refuse(exchange, 400, 'unsupported_grant_type', description);
    }
    const { client, refreshToken } = await grant.check(exchange, form);
    const id = instanceUrl(exchange) + identityPath(hub, { client });
    const issuedAt = String(hub.clock.now());
    // Keyed with what the caller sent, so that a refresh token gives no means to guess at the secret.
    const signature = createHmac('sha256', form.get('client_secret') ?? '').update(id + issuedAt);
    replyJson(response, 200, {
      access_token: await sessions.issue(client, 'access', refreshToken),
      refresh_token: refreshToken,
      instance_url: instanceUrl(exchange),
      id,
      token_type: 'Bearer',
      scope: 'api',
      issued_at: issuedAt,
      signature: signature.digest('base64'),
    });
  } catch (error) {
    if (grant && isWrongSecret(error)) refuse(exchange, 400, ...grant.refusal);
    else fail(exchange, error);
  }
}

/** As RFC 7009 has it, a token that is gone already is revoked with success. */
export async function serveRevoke(exchange: Exchange): Promise<void> {
  try {
    const token = (await readForm(exchange)).get('token');
    if (!token) return refuse(exchange, 400, 'invalid_request', 'missing token parameter');
    await exchange.sessions.revoke(token);
    replyJson(exchange.response, 200, undefined);
  } catch (error) {
    fail(exchange, error);
  }
}
