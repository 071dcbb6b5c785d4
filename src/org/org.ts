import type { IncomingHttpHeaders } from 'node:http';
import { HttpClient, type HttpRequest } from '../client/http-client.ts';
import type { OrgLogin } from '../config/sections/org-login.ts';
import { formatDuration, MINUTE, type Milliseconds } from '../model/duration.ts';
import { parseJson, toJson } from '../model/json.ts';
import { messageOf } from '../model/problem.ts';
import { Secrets } from '../model/secrets.ts';
import { isPlainObject } from '../model/values.ts';
import { unique } from '../runtime/collections.ts';
import { grantForm } from './grant.ts';
import { OrgError } from './org-error.ts';

const KEPT_LENGTH = 400;
const KEPT_SECRETS = 8;

interface OrgSession {
  /** The origin that takes REST and CometD calls. */
  readonly url: string;
  readonly token: string;
}

interface OrgReply {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  /** The JSON, with a `LosslessNumber` for each number that a double would round. Nothing if it is not JSON. */
  readonly body: unknown;
}

interface CallOptions {
  /** Written by `toJson`, so it may hold `RawJson`. */
  readonly body?: unknown;
}

function jsonOrNothing(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

/** A Salesforce org's REST API. It logs in when first needed, and again when the org has ended the session. */
export class Org {
  private current?: Promise<OrgSession>;
  private live?: OrgSession;
  private secrets: string[] = [];

  /** `timeout` is for one request, from connecting to the reply's last byte. */
  constructor(
    readonly login: OrgLogin,
    private readonly timeout: Milliseconds = MINUTE,
    private readonly http: Pick<HttpClient, 'send' | 'close'> = new HttpClient(login.tls),
  ) {}

  /** Callers share one login. Naming the session that was `rejected` gets a newer one. */
  session(rejected?: OrgSession): Promise<OrgSession> {
    if (rejected && rejected === this.live) this.current = this.live = undefined;
    this.current ??= this.logIn().then(
      (session) => (this.live = session),
      (error) => {
        this.current = undefined;
        throw error;
      },
    );
    return this.current;
  }

  /**
   * Gives the answer, whatever its status, or throws an `OrgError`. A path such as `sobjects/Account` starts at
   * `/services/data/vNN.0/`, and one with a leading slash at the host.
   */
  async request(method: string, path: string, { body }: CallOptions = {}): Promise<OrgReply> {
    const target = path.startsWith('/') ? path : `/services/data/v${this.login.apiVersion}/${path}`;
    const json = body === undefined ? undefined : toJson(body);
    const send = ({ url, token }: OrgSession): Promise<OrgReply> =>
      this.send(url + target, {
        method,
        headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
        body: json,
      });
    const session = await this.session();
    const reply = await send(session);
    return reply.status === 401 ? send(await this.session(session)) : reply;
  }

  /** The error that an unwanted answer stands for, in the org's own words. */
  refusal({ status, headers, body }: OrgReply, kind: 'refused' | 'login' = 'refused'): OrgError {
    const [first] = [body].flat();
    const { errorCode, error, message, error_description } = isPlainObject(first)
      ? first
      : ({} as Record<string, unknown>);
    const code = (errorCode ?? error) ? this.excerpt(String(errorCode ?? error)) : undefined;
    const words = code
      ? `${code}: ${this.excerpt(String(message ?? error_description ?? ''))}`
      : 'not as Salesforce does. Check loginUrl';
    const what = kind === 'login' ? 'the login' : 'a call';
    const text = `${new URL(this.login.loginUrl).host} answered ${what} with ${status}, ${words.replace(/[.: ]+$/, '')}.`;
    return new OrgError(kind, text, { status, code, headers });
  }

  /** The start of text from the org, fit to store and to print. Error pages often quote the request. */
  excerpt(text: string): string {
    return new Secrets(this.secrets).excerpt(text, KEPT_LENGTH);
  }

  /** Ends the requests that are under way, which then throw. */
  close(): Promise<void> {
    return this.http.close();
  }

  private async logIn(): Promise<OrgSession> {
    const { loginUrl } = this.login;
    const { form, secret } = await grantForm(this.login);
    this.hide(secret);
    const headers = { 'content-type': 'application/x-www-form-urlencoded' };
    const reply = await this.send(`${loginUrl}/services/oauth2/token`, { method: 'POST', headers, body: form });
    const { access_token: token, instance_url: url } = (reply.body ?? {}) as Record<string, unknown>;
    if (reply.status !== 200 || typeof token !== 'string' || !token || !URL.canParse(String(url))) {
      throw this.refusal(reply, 'login');
    }
    this.hide(token);
    const { origin, protocol } = new URL(String(url));
    if (protocol !== 'https:' && protocol !== new URL(loginUrl).protocol) {
      throw new OrgError('login', `The login sends calls on to ${origin}, where the token would travel unprotected.`);
    }
    return { url: origin, token };
  }

  private hide(secret: string): void {
    this.secrets = unique([secret, ...this.secrets]).slice(0, KEPT_SECRETS);
  }

  private async send(url: string, request: Omit<HttpRequest, 'signal'>): Promise<OrgReply> {
    const signal = AbortSignal.timeout(this.timeout);
    const headers = { accept: 'application/json', 'user-agent': 'Postrider', ...request.headers };
    try {
      const reply = await this.http.send(url, { ...request, headers, signal });
      return { status: reply.status, headers: reply.headers, body: jsonOrNothing(reply.text) };
    } catch (cause) {
      const { host } = new URL(url);
      if (signal.aborted)
        throw new OrgError('timeout', `${host} did not answer within ${formatDuration(this.timeout)}.`);
      throw new OrgError('connection', `The call to ${host} failed: ${this.excerpt(messageOf(cause))}.`, { cause });
    }
  }
}
