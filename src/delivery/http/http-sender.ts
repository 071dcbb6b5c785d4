import { gunzipSync } from 'node:zlib';
import type { TlsFiles } from '../../config/config.ts';
import { formatDuration, type Milliseconds, SECOND } from '../../model/duration.ts';
import { printable } from '../../model/values.ts';
import type { Failure, Outcome } from '../transport.ts';
import { Connection, type Exchange } from './connection.ts';
import { Endpoint } from './endpoint.ts';
import { errorFailure } from './error-failure.ts';
import { retryAfterOf, statusFailure } from './status-failure.ts';

export const MAX_REPLY_BYTES = 1024 * 1024;
const KEPT_REPLY_LENGTH = 1000;
const KEPT_REASON_LENGTH = 600;
/** A connection that the other side had already closed fails within a round trip. */
const STALE_WITHIN = 2 * SECOND;

const TOO_LARGE: Failure = {
  code: 'reply-too-large',
  reason: `The reply is larger than ${MAX_REPLY_BYTES / 1024 ** 2} MB. Have the listener answer with its acknowledgement alone.`,
};
const BAD_GZIP: Failure = {
  code: 'no-acknowledgement',
  reason: 'The reply is labelled gzip but cannot be unpacked. Correct its Content-Encoding.',
};

export interface HttpSettings {
  readonly url: string;
  readonly concurrency: number;
  readonly timeout: Milliseconds;
  readonly tls?: TlsFiles;
}

export interface HttpRequest {
  readonly headers: Readonly<Record<string, string>>;
  readonly body: Buffer;
  /**
   * Finds a failure in the reply's text. It sees 2xx replies, and those errors whose status says no more than that the
   * request was refused. Finding none in an error leaves it an error.
   */
  judge?(reply: string, status: number): Failure | undefined;
}

interface Body {
  readonly text: string;
  readonly unreadable?: Failure;
}

/** Posts to one URL over keep-alive connections, and turns whatever happens into an outcome. */
export class HttpSender {
  private readonly endpoint: Endpoint;
  private readonly connections: readonly Connection[];
  private readonly headers: Record<string, string> = { 'User-Agent': 'Postrider', 'Accept-Encoding': 'gzip' };

  constructor(private readonly settings: HttpSettings) {
    this.endpoint = new Endpoint(settings.url);
    const { origin, authorization } = this.endpoint;
    if (authorization) this.headers.Authorization = authorization;
    this.connections = Array.from(
      { length: settings.concurrency },
      () => new Connection(origin, MAX_REPLY_BYTES, settings.tls),
    );
  }

  async post(request: HttpRequest): Promise<Outcome> {
    const exchange = await this.exchange(request);
    const { status } = exchange;
    const body = readBody(exchange);
    const failure = this.failureOf(exchange, body, request);
    if (!failure) return { status };
    const reason = this.excerpt(failure.reason, KEPT_REASON_LENGTH);
    return {
      failure: { code: failure.code, reason, retryAfter: retryAfterOf(exchange.headers) },
      status,
      reply: this.excerpt(body.text, KEPT_REPLY_LENGTH) || undefined,
    };
  }

  /** Ends requests in flight, which then settle with a failure. */
  async close(): Promise<void> {
    await Promise.all(this.connections.map((connection) => connection.close()));
  }

  private async exchange({ headers, body }: HttpRequest): Promise<Exchange> {
    const request = { method: 'POST', path: this.endpoint.target, headers: { ...this.headers, ...headers }, body };
    const connection = this.connections.reduce((best, next) => (next.requests < best.requests ? next : best));
    const start = performance.now();
    const first = await connection.exchange(request, this.settings.timeout);
    const elapsed = performance.now() - start;
    const wasStale = first.cut instanceof Error && first.sentOn === 'reused' && !first.status && elapsed < STALE_WITHIN;
    return wasStale ? connection.exchange(request, Math.max(this.settings.timeout - elapsed, 1)) : first;
  }

  private failureOf(
    { status = 0, headers, cut, sentOn }: Exchange,
    body: Body,
    { judge }: HttpRequest,
  ): Failure | undefined {
    const { host, address } = this.endpoint;
    const byStatus = statusFailure(status, headers, address);
    if (byStatus) return byStatus.code === 'http-error' ? (judge?.(body.text, status) ?? byStatus) : byStatus;
    if (cut === undefined) return body.unreadable ?? judge?.(body.text, status);
    if (cut === 'too-large') return TOO_LARGE;
    if (cut !== 'timeout') return errorFailure(cut, this.endpoint, sentOn);
    const limit = formatDuration(this.settings.timeout);
    return sentOn
      ? {
          code: 'timeout',
          reason: `${host} did not answer within ${limit}. Have the listener acknowledge before it does slow work, or raise the destination's timeout.`,
        }
      : {
          code: 'connection',
          reason: `${host} did not take the connection within ${limit}. Check that it is up and that no firewall is in the way.`,
        };
  }

  /** Secrets are hidden before the cut, which could otherwise leave half of one. */
  private excerpt(text: string, length: number): string {
    return printable(this.endpoint.hideSecrets(text).slice(0, length));
  }
}

function readBody({ chunks, headers }: Exchange): Body {
  const body = Buffer.concat(chunks);
  if (body.length === 0 || !/^(x-)?gzip$/i.test(String(headers['content-encoding']))) return { text: body.toString() };
  try {
    return { text: gunzipSync(body, { maxOutputLength: MAX_REPLY_BYTES }).toString() };
  } catch (error) {
    return { text: '', unreadable: error instanceof RangeError ? TOO_LARGE : BAD_GZIP };
  }
}
