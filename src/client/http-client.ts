import type { IncomingHttpHeaders } from 'node:http';
import { Agent, type Dispatcher, EnvHttpProxyAgent } from 'undici';

/** Salesforce tells its clients to allow 10 MB for events, and a page of rows can be larger. */
const MAX_REPLY_BYTES = 64 * 1024 * 1024;
const THIS_MACHINE = /^(localhost|127(\.\d+){3}|\[::1\])$/;

export interface HttpRequest {
  readonly method: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string;
  /** The only limit on time. */
  readonly signal: AbortSignal;
}

export interface HttpReply {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly text: string;
}

/** Keep-alive connections that follow no redirect, and obey the proxy variables for every host but this machine. */
export class HttpClient {
  private readonly direct: Dispatcher;
  private readonly outside: () => Dispatcher;
  private proxied?: Dispatcher;

  /** `tls` holds PEM text. */
  constructor(tls?: { readonly ca?: string; readonly cert?: string; readonly key?: string }) {
    // Said outright, so that NODE_TLS_REJECT_UNAUTHORIZED cannot turn the check off.
    const connect = { ...tls, rejectUnauthorized: true };
    const options = { connect, headersTimeout: 0, bodyTimeout: 0, maxResponseSize: MAX_REPLY_BYTES };
    this.direct = new Agent(options);
    this.outside = () => (this.proxied ??= new EnvHttpProxyAgent(options));
  }

  async send(url: string, request: HttpRequest): Promise<HttpReply> {
    const { origin, hostname, pathname, search } = new URL(url);
    const dispatcher = THIS_MACHINE.test(hostname) ? this.direct : this.outside();
    const { statusCode, headers, body } = await dispatcher.request({ ...request, origin, path: pathname + search });
    return { status: statusCode, headers, text: await body.text() };
  }

  /** Ends the requests that are under way. */
  async close(): Promise<void> {
    await Promise.all([this.direct.destroy(), this.proxied?.destroy()]);
  }
}
