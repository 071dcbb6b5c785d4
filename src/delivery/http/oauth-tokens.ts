import type { OAuthClient } from '../../config/http-settings.ts';
import { MINUTE, SECOND } from '../../model/duration.ts';
import type { Secrets } from '../../model/secrets.ts';
import { FAILURES, type Failure } from '../transport.ts';
import { CONNECT_TIMEOUT, withPublicRoots } from './connector.ts';
import { base64Login, Endpoint } from './endpoint.ts';
import { Pool, type PoolSettings, type WireRequest } from './pool.ts';
import type { Reply } from './reply.ts';
import { retryAfterOf } from './status-failure.ts';

function jsonOf(text: string): Record<string, unknown> {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    return {};
  }
}

/** Gets access tokens with the client credentials grant, and renews each shortly before it expires. */
export class OAuthTokens {
  private readonly endpoint: Endpoint;
  private readonly pool: Pool;
  private readonly request: WireRequest;
  private readonly secrets: Secrets;
  private held?: { readonly token: string; readonly renewAt: number };
  private asking?: Promise<string | Failure>;

  constructor(client: OAuthClient, { tls, proxy, timeout }: PoolSettings) {
    const { clientId, clientSecret, scope, audience } = client;
    this.endpoint = new Endpoint(client.tokenUrl);
    // A message waits for the token, and must not go out long after the dispatcher let it.
    const limit = Math.min(timeout, CONNECT_TIMEOUT);
    this.pool = new Pool(this.endpoint, { tls: withPublicRoots(tls), proxy, concurrency: 1, timeout: limit });

    // RFC 6749, section 2.3.1, has both parts encoded before they are joined.
    const login = base64Login(encodeURIComponent(clientId), encodeURIComponent(clientSecret));
    const inBody = client.credentialsIn === 'body';
    const form = new URLSearchParams({
      grant_type: 'client_credentials',
      ...(inBody && { client_id: clientId, client_secret: clientSecret }),
      ...(scope && { scope }),
      ...(audience && { audience }),
    });
    const headers = {
      'user-agent': 'Postrider',
      accept: 'application/json',
      'content-type': 'application/x-www-form-urlencoded',
      authorization: inBody ? undefined : `Basic ${login}`,
    };
    this.request = { method: 'POST', path: this.endpoint.target, headers, body: Buffer.from(String(form)) };
    this.secrets = this.pool.secrets.and(clientSecret, login);
  }

  /** Callers share one request. */
  async token(): Promise<string | Failure> {
    const { held } = this;
    if (held && Date.now() < held.renewAt) return held.token;
    this.asking ??= this.ask().finally(() => {
      this.asking = undefined;
    });
    return this.asking;
  }

  reject(token: string): void {
    if (this.held?.token === token) this.held = undefined;
  }

  close(): Promise<void> {
    return this.pool.close();
  }

  private async ask(): Promise<string | Failure> {
    const askedAt = Date.now();
    const reply = await this.pool.send(this.request);
    const answer = jsonOf(reply.text);
    const token = answer.access_token;
    if (reply.status !== 200 || typeof token !== 'string' || !/^[!-~]+$/.test(token))
      return this.failure(reply, answer);
    // With no lifetime stated, a token serves until it is rejected.
    const life = Number(answer.expires_in ?? Number.NaN) * SECOND || Number.POSITIVE_INFINITY;
    this.held = { token, renewAt: askedAt + life - Math.min(life / 2, MINUTE) };
    return token;
  }

  /** No message is to blame, so the destination counts as unreachable, and its batches are not cut down. */
  private failure({ status = 0, headers, broken }: Reply, answer: Record<string, unknown>): Failure {
    const words = [answer.error, answer.error_description].filter((part) => typeof part === 'string').join(': ');
    const refusal = `${this.endpoint.host} answered ${status} (${words || 'no access_token'}). Check the destination's auth.`;
    const cause = broken?.reason.replace("destination's url", "destination's auth.tokenUrl") ?? refusal;
    const answered = status === 429 || status >= 500 ? 'busy' : 'unauthorized';
    return {
      code: broken ? (FAILURES[broken.code].byContent ? 'connection' : broken.code) : answered,
      reason: this.secrets.reason(`Could not get an OAuth token. ${cause}`),
      retryAfter: retryAfterOf(headers),
    };
  }
}
