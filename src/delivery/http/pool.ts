import type { HttpSettings } from '../../config/http-settings.ts';
import { type Milliseconds, SECOND } from '../../model/duration.ts';
import { Secrets } from '../../model/secrets.ts';
import { Connection } from './connection.ts';
import { directConnector, proxyConnector, tunnelConnector } from './connector.ts';
import { Endpoint } from './endpoint.ts';
import { type Reply, replyOf } from './reply.ts';

export const MAX_REPLY_BYTES = 1024 * 1024;
/** A request is repeated only if it failed within a round trip. Later than that, the dispatcher must decide. */
export const AT_ONCE = 2 * SECOND;

export interface WireRequest {
  readonly method: string;
  readonly path: string;
  readonly headers: Readonly<Record<string, string | undefined>>;
  readonly body: Buffer;
  readonly mayStart?: () => boolean;
}

export type PoolSettings = Pick<HttpSettings, 'tls' | 'proxy' | 'maxReplySize'> & {
  readonly concurrency: number;
  readonly timeout: Milliseconds;
};

/** The keep-alive connections to one origin, straight or through a proxy. */
export class Pool {
  /** Those of the URL and of the proxy. */
  readonly secrets: Secrets;
  private readonly maxReplyBytes: number;
  private readonly proxy?: Endpoint;
  /** Plain HTTP is handed to the proxy request by request, since few proxies open a tunnel to port 80. */
  private readonly forwarded: boolean;
  private readonly connections: Connection[] = [];
  private readonly open: () => Connection;
  private closed = false;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly settings: PoolSettings,
  ) {
    const { tls, maxReplySize = MAX_REPLY_BYTES } = settings;
    const proxy = settings.proxy === undefined ? undefined : new Endpoint(settings.proxy);
    this.maxReplyBytes = maxReplySize;
    this.proxy = proxy;
    this.secrets = new Secrets([...endpoint.secrets, ...(proxy?.secrets ?? [])]);
    this.forwarded = proxy !== undefined && endpoint.origin.startsWith('http:');
    const connect = proxy ? (this.forwarded ? proxyConnector : tunnelConnector)(proxy, tls) : directConnector(tls);
    const { origin } = proxy && this.forwarded ? proxy : endpoint;
    this.open = () => new Connection(origin, maxReplySize, connect);
    this.connections.push(this.open());
  }

  async send(request: WireRequest): Promise<Reply> {
    const { timeout } = this.settings;
    const sent = this.forwarded ? this.forProxy(request) : request;
    const connection = this.leastBusy();
    const start = performance.now();
    const first = await connection.exchange(sent, timeout);
    const elapsed = performance.now() - start;
    const wasStale = first.cut instanceof Error && first.sentOn === 'reused' && !first.status && elapsed < AT_ONCE;
    const last = wasStale ? await connection.exchange(sent, Math.max(timeout - elapsed, 1)) : first;
    return replyOf(last, this.endpoint, timeout, this.maxReplyBytes);
  }

  /** Ends requests in flight, which then settle with a failure. */
  async close(): Promise<void> {
    this.closed = true;
    await Promise.all(this.connections.map((connection) => connection.close()));
  }

  /** Connections are added only as they are needed, since a hub may have thousands of quiet destinations. */
  private leastBusy(): Connection {
    const { connections } = this;
    const best = connections.reduce((best, next) => (next.requests < best.requests ? next : best));
    if (best.requests === 0 || connections.length >= this.settings.concurrency || this.closed) return best;
    connections.push(this.open());
    return connections.at(-1) as Connection;
  }

  private forProxy(request: WireRequest): WireRequest {
    const { origin, host } = this.endpoint;
    const headers = { ...request.headers, host, 'proxy-authorization': this.proxy?.authorization };
    return { ...request, path: origin + request.path, headers };
  }
}
