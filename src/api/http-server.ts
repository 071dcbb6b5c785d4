import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { createServer as createTlsServer, Server as TlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import type { Logger } from 'pino';
import type { ListenSettings, TlsFiles } from '../config/config.ts';
import { localUrl } from '../config/local-url.ts';
import { SECOND } from '../model/duration.ts';
import { Problem } from '../model/problem.ts';
import { send } from '../runtime/http.ts';
import { sendProblem } from './respond.ts';

interface HttpServer {
  readonly url: string;
  readonly port: number;
  /** Until this is called, and again once closing has begun, every request is answered 503. */
  serve(app: RequestListener): void;
  /** New connections get these certificates. */
  renew(tls: TlsFiles): void;
  /** Lets the requests in hand finish. */
  close(): Promise<void>;
}

const CLOSE_GRACE = 10 * SECOND;

export async function listen(settings: ListenSettings, logger: Logger): Promise<HttpServer> {
  let app: RequestListener | undefined;
  const handle: RequestListener = (request, response) => {
    if (app) return app(request, response);
    response.setHeader('connection', 'close');
    const notice = 'The hub is starting or stopping. Try again shortly.';
    // faye takes any JSON for a Bayeux reply, and then waits in silence. Given text, it tries again.
    if (request.url?.startsWith('/cometd')) send(response, 503, 'text/plain', notice);
    else sendProblem(response, new Problem('unavailable', notice), logger);
  };
  // Longer than load balancers keep an idle connection, so that it is never the hub that closes one under a request.
  const options = { keepAliveTimeout: 75 * SECOND };
  const { tls } = settings;
  // The gate refuses a bad client certificate, which unlike a failed handshake can say why.
  const server = tls
    ? createTlsServer({ ...options, ...tls, requestCert: tls.ca !== undefined, rejectUnauthorized: false }, handle)
    : createServer(options, handle);
  await once(server.listen(settings.port, settings.host), 'listening').catch((error: NodeJS.ErrnoException) => {
    const fix =
      error.code === 'EADDRINUSE' ? 'Stop what is using it, or change listen.port.' : 'Check listen in the config.';
    throw new Error(`Cannot listen on ${settings.host}:${settings.port} (${error.code}). ${fix}`);
  });
  const { port } = server.address() as AddressInfo;

  return {
    url: localUrl({ ...settings, port }),
    port,
    serve(listener) {
      app = listener;
    },
    renew(tls) {
      if (server instanceof TlsServer) server.setSecureContext(tls);
    },
    async close() {
      app = undefined;
      const sweep = setInterval(() => server.closeIdleConnections(), 20);
      const cutOff = setTimeout(() => server.closeAllConnections(), CLOSE_GRACE);
      await new Promise((resolve) => server.close(resolve));
      clearInterval(sweep);
      clearTimeout(cutOff);
    },
  };
}
