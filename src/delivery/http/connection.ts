import type { IncomingHttpHeaders } from 'node:http';
import { type buildConnector, Client, type Dispatcher } from 'undici';
import type { Milliseconds } from '../../model/duration.ts';

/** How far a request got. */
export interface Exchange {
  /** The kind of connection that the request was written to, if it got one. */
  sentOn?: 'new' | 'reused';
  status?: number;
  headers: IncomingHttpHeaders;
  chunks: Buffer[];
  /** Why the reply is missing or incomplete. */
  cut?: 'timeout' | 'too-large' | Error;
}

/**
 * One keep-alive connection, opened again when needed. undici's own pool does not tell whether a request went on a
 * connection that had been idle, which is what sets a stale connection apart from a listener that hangs up.
 */
export class Connection {
  requests = 0;
  private readonly client: Client;
  private hasCarriedReply = false;

  constructor(
    origin: string,
    private readonly maxReplyBytes: number,
    connect: buildConnector.connector,
  ) {
    this.client = new Client(origin, { connect, headersTimeout: 0, bodyTimeout: 0 }).on('connect', () => {
      this.hasCarriedReply = false;
    });
  }

  /** `timeout` covers everything from connecting to the reply's last byte. */
  exchange(
    request: Dispatcher.DispatchOptions & { mayStart?: () => boolean },
    timeout: Milliseconds,
  ): Promise<Exchange> {
    this.requests++;
    return new Promise((resolve) => {
      const exchange: Exchange = { headers: {}, chunks: [] };
      let controller: Dispatcher.DispatchController | undefined;
      let ended = false;
      let bytes = 0;

      const end = (cut?: Exchange['cut']): void => {
        if (ended) return;
        ended = true;
        this.requests--;
        clearTimeout(timer);
        resolve({ ...exchange, cut });
        if (typeof cut === 'string') controller?.abort(new Error(cut));
      };
      const timer = setTimeout(end, timeout, 'timeout');

      this.client.dispatch(request, {
        onRequestStart: (started) => {
          // A request that was given up while connecting must not go out behind newer ones.
          if (ended) return started.abort(new Error('timeout'));
          if (request.mayStart?.() === false) return started.abort(new Error('this node lost touch with the store'));
          controller = started;
          exchange.sentOn = this.hasCarriedReply ? 'reused' : 'new';
        },
        onResponseStart: (_, status, headers) => {
          if (status >= 200) Object.assign(exchange, { status, headers });
        },
        onResponseData: (_, chunk) => {
          exchange.chunks.push(chunk);
          bytes += chunk.length;
          if (bytes > this.maxReplyBytes) end('too-large');
        },
        onResponseEnd: () => {
          this.hasCarriedReply = true;
          end();
        },
        onResponseError: (_, error) => end(error),
      });
    });
  }

  close(): Promise<void> {
    return this.client.destroy();
  }
}
