import type { HttpSettings } from '../../config/http-settings.ts';
import type { Secrets } from '../../model/secrets.ts';
import { textWriter, type Writer } from '../templates.ts';
import type { Failure, Notification, Outcome, Witness } from '../transport.ts';
import { base64Login, Endpoint } from './endpoint.ts';
import { OAuthTokens } from './oauth-tokens.ts';
import { AT_ONCE, Pool, type PoolSettings, type WireRequest } from './pool.ts';
import type { Reply } from './reply.ts';
import { signer, webhookId } from './signature.ts';
import { retryAfterOf, statusFailure } from './status-failure.ts';
import { show } from './transcript.ts';
import { usernameTokenAdder } from './ws-security.ts';

/** Credentials that differ from one envelope to the next. */
const SECRET_ELEMENT = /<(?:SessionId|wsse:Password)(?: Type="[^"]*")?>([^<]+)/g;

export interface HttpRequest {
  readonly method?: string;
  /** A path and query of this request's own, in place of the URL's. */
  readonly target?: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: Buffer;
  /** The messages in the body. Signatures and the fields in headers come from them. */
  readonly batch: readonly Notification[];
  readonly witness?: Witness;
  /**
   * Finds a failure in the reply's text. It sees 2xx replies, and those errors whose status says no more than that the
   * request was refused. Finding none in an error leaves it an error.
   */
  judge?(reply: string, status: number): Failure | undefined;
}

const asHeaderText = (value: string): string => value.replace(/[^ -$&-~]+/g, encodeURIComponent);

/** Sends to one URL with all of a destination's protections, and turns whatever happens into an outcome. */
export class HttpSender {
  private readonly endpoint: Endpoint;
  private readonly pool: Pool;
  private readonly secrets: Secrets;
  private readonly headers: Record<string, string | undefined>;
  private readonly headerWriters: readonly (readonly [string, Writer])[];
  private readonly tokens?: OAuthTokens;
  private readonly sign?: ReturnType<typeof signer>;
  private readonly tokenAdder?: ReturnType<typeof usernameTokenAdder>;

  constructor(settings: HttpSettings & PoolSettings) {
    const { auth, headers = [], signingSecrets, wsSecurity } = settings;
    this.endpoint = new Endpoint(settings.url, settings.secretPath);
    this.pool = new Pool(this.endpoint, settings);
    this.tokens = auth?.type === 'oauth2' ? new OAuthTokens(auth, settings) : undefined;
    this.sign = signingSecrets && signer(signingSecrets);
    this.tokenAdder = wsSecurity && usernameTokenAdder(wsSecurity);
    this.headerWriters = headers.map(({ name, value }) => [name.toLowerCase(), textWriter(value, asHeaderText)]);

    this.headers = { 'user-agent': 'Postrider', 'accept-encoding': 'gzip', authorization: this.endpoint.authorization };
    if (auth?.type === 'basic') this.headers.authorization = `Basic ${base64Login(auth.username, auth.password)}`;
    if (auth?.type === 'bearer') this.headers.authorization = `Bearer ${auth.token}`;
    const fixed = [this.headers.authorization, ...headers.flatMap(({ value }) => value)];
    this.secrets = this.pool.secrets.and(
      // What follows a scheme's name may be quoted without it.
      ...fixed.flatMap((text) => (typeof text === 'string' ? [text.trim().replace(/^[A-Za-z]+ +/, '')] : [])),
      auth?.type === 'basic' ? auth.password || auth.username : undefined,
      wsSecurity?.password,
      ...(settings.secrets ?? []),
      ...(signingSecrets ?? []).map((secret) => secret.replace(/^whsec_/, '')),
    );
  }

  async post(request: HttpRequest): Promise<Outcome> {
    const start = performance.now();
    const token = this.tokens && (await this.tokens.token());
    const outcome = await this.attempt(request, token);
    if (outcome.status !== 401 || typeof token !== 'string') return outcome;
    this.tokens?.reject(token);
    return performance.now() - start < AT_ONCE ? this.attempt(request, await this.tokens?.token()) : outcome;
  }

  /** Ends requests in flight, which then settle with a failure. */
  async close(): Promise<void> {
    await Promise.all([this.pool.close(), this.tokens?.close()]);
  }

  private async attempt(request: HttpRequest, token: string | Failure | undefined): Promise<Outcome> {
    if (typeof token === 'object') return { failure: token };
    const body = this.tokenAdder ? (await this.tokenAdder)(request.body) : request.body;
    const sent = this.complete(request, body, token);
    const reply = await this.pool.send(sent);
    const { status } = reply;
    const failure = this.failureOf(reply, request);
    if (!failure && !request.witness) return { status };

    const passing = Array.from(body.toString().matchAll(SECRET_ELEMENT), ([, secret]) => secret);
    const secrets = this.secrets.and(token, ...passing);
    if (request.witness) show(request.witness, this.endpoint.address, sent, reply, secrets);
    if (!failure) return { status };
    return {
      failure: { code: failure.code, reason: secrets.reason(failure.reason), retryAfter: retryAfterOf(reply.headers) },
      status,
      reply: secrets.excerpt(reply.text) || undefined,
    };
  }

  private complete(request: HttpRequest, body: Buffer, token: string | undefined): WireRequest {
    const { method = 'POST', target = this.endpoint.target, batch } = request;
    const headers = { ...this.headers, ...request.headers, ...this.sign?.(webhookId(batch), body) };
    for (const [name, write] of this.headerWriters) headers[name] = write(batch[0] as Notification);
    if (token) headers.authorization = `Bearer ${token}`;
    return { method, path: target, headers, body, mayStart: batch[0]?.mayStart };
  }

  private failureOf({ status = 0, headers, text, broken }: Reply, { judge, target }: HttpRequest): Failure | undefined {
    const byStatus = statusFailure(status, headers, this.endpoint);
    if (!byStatus) return broken ?? judge?.(text, status);
    // One record that the far side does not know is no outage.
    if (target && status === 404) return { ...byStatus, code: 'http-error' };
    return byStatus.code === 'http-error' ? (judge?.(text, status) ?? byStatus) : byStatus;
  }
}
