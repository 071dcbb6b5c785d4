import { STATUS_CODES } from 'node:http';
import { createSecureContext, rootCertificates } from 'node:tls';
import { buildConnector, Client } from 'undici';
import type { TlsFiles } from '../../config/config.ts';
import { SECOND } from '../../model/duration.ts';
import type { Endpoint } from './endpoint.ts';
import { errorFailure, FailureError } from './error-failure.ts';

export const CONNECT_TIMEOUT = 10 * SECOND;

type Connector = buildConnector.connector;

/** A private CA is the only one trusted for the destination. For the servers on the way, public ones count too. */
export function withPublicRoots(tls: TlsFiles | undefined): TlsFiles | undefined {
  return tls?.ca ? { ...tls, ca: [tls.ca, ...rootCertificates].join('\n') } : tls;
}

export function directConnector(tls: TlsFiles | undefined): Connector {
  // Said outright, so that NODE_TLS_REJECT_UNAUTHORIZED cannot turn the check off.
  return buildConnector({
    secureContext: tls && createSecureContext(tls),
    rejectUnauthorized: true,
    timeout: CONNECT_TIMEOUT,
  });
}

/** Connects to the proxy itself, and names it in a failure. */
export function proxyConnector(proxy: Endpoint, tls: TlsFiles | undefined): Connector {
  const connect = directConnector(proxy.origin.startsWith('https:') ? withPublicRoots({ ca: tls?.ca }) : undefined);
  const { host, hostname } = new URL(proxy.origin);
  // undici would take the name to check from the Host header, which is the destination's.
  return (options, callback) =>
    connect(
      { ...options, host, hostname: hostname.replace(/^\[|\]$/g, ''), servername: undefined },
      (error, socket) => {
        if (!error) return callback(null, socket);
        const { code, reason } = errorFailure(error, proxy);
        callback(new FailureError({ code, reason: `The proxy ${reason.replace("'s url", "'s proxy")}` }), null);
      },
    );
}

/** TLS runs from end to end, inside a tunnel that the proxy opens. */
export function tunnelConnector(proxy: Endpoint, tls: TlsFiles | undefined): Connector {
  const toProxy = proxyConnector(proxy, tls);
  const toDestination = directConnector(tls);
  return (options, callback) => {
    const path = options.port ? String(options.host) : `${options.host}:443`;
    const headers = { host: path, 'proxy-authorization': proxy.authorization };
    const client = new Client(proxy.origin, { connect: toProxy, headersTimeout: CONNECT_TIMEOUT });
    const fail = (code: 'unauthorized' | 'connection', what: string): void =>
      callback(
        new FailureError({ code, reason: `The proxy ${proxy.host} opened no tunnel to ${path}: ${what}` }),
        null,
      );

    client
      .connect({ path, headers })
      .then(({ statusCode, socket }) => {
        if (statusCode < 300) return toDestination({ ...options, httpSocket: socket as never }, callback);
        socket.on('error', () => {}).destroy();
        const answer = `it answered ${statusCode} ${STATUS_CODES[statusCode] ?? ''}.`;
        if (statusCode === 407) fail('unauthorized', `${answer} Check the credentials in the destination's proxy.`);
        else fail('connection', `${answer} Check that it allows that host and can reach it.`);
      })
      .catch((error) => (error instanceof FailureError ? callback(error, null) : fail('connection', error.message)))
      .finally(() => client.destroy());
  };
}
