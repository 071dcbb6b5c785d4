import { messageOf } from '../../model/problem.ts';
import type { Failure, FailureCode } from '../transport.ts';
import type { Exchange } from './connection.ts';
import type { Endpoint } from './endpoint.ts';

const TRUST = "Name the CA's certificate in the destination's tls.ca.";

/** By the error's code, first match first. Each text follows the host's name. */
const ERRORS: readonly (readonly [RegExp, FailureCode, string])[] = [
  [
    /^ECONNREFUSED$/,
    'connection',
    "refused the connection. Start the listener, or correct the port in the destination's url.",
  ],
  [
    /^(EHOSTUNREACH|ENETUNREACH|EHOSTDOWN)$/,
    'connection',
    "cannot be reached from the hub's network. Check routes and firewalls.",
  ],
  [
    /^UND_ERR_CONNECT_TIMEOUT$/,
    'connection',
    'did not take the connection in time. Check that it is up and that no firewall is in the way.',
  ],
  [/^UND_ERR_DESTROYED$/, 'connection', 'had not answered when the hub stopped sending.'],
  [/^ENOTFOUND$/, 'dns', "is not a name that DNS knows. Correct the host in the destination's url."],
  [/^EAI_/, 'dns', "could not be looked up. Check the DNS servers of the hub's machine."],
  [/^DEPTH_ZERO_SELF_SIGNED_CERT$/, 'tls', `has a self-signed certificate, so its CA is unknown. ${TRUST}`],
  [
    /^(SELF_SIGNED_CERT_IN_CHAIN|UNABLE_TO_GET_ISSUER_CERT(_LOCALLY)?)$/,
    'tls',
    `has a certificate from an unknown CA. ${TRUST}`,
  ],
  [
    /^UNABLE_TO_VERIFY_LEAF_SIGNATURE$/,
    'tls',
    `sent its certificate alone: an intermediate certificate is missing, or the CA is unknown. Have it send the full chain. Is the CA a private one? ${TRUST}`,
  ],
  [
    /^ERR_TLS_CERT_ALTNAME_INVALID$/,
    'tls',
    "has a certificate for another name. Use that name in the destination's url, or have the certificate issued for this one.",
  ],
  [/^CERT_HAS_EXPIRED$/, 'tls', 'has an expired certificate. Have it renewed.'],
  [/^CERT_NOT_YET_VALID$/, 'tls', "has a certificate that is not valid yet. Check the clock of the hub's machine."],
  [
    /ALERT_CERTIFICATE_REQUIRED$/,
    'tls',
    "wants a client certificate, and none was sent. Name one in the destination's tls.cert and tls.key.",
  ],
  [
    /ALERT_(BAD_CERTIFICATE|UNKNOWN_CA|CERTIFICATE_\w+)$/,
    'tls',
    "did not accept the client certificate. Check its dates, and that the listener trusts the certificate's CA.",
  ],
  [
    /ALERT_HANDSHAKE_FAILURE$/,
    'tls',
    'broke off the TLS handshake. It wants a client certificate, or shares no cipher with the hub.',
  ],
  [
    /(ALERT_PROTOCOL_VERSION|UNSUPPORTED_PROTOCOL)$/,
    'tls',
    'shares no TLS version with the hub. Have it offer TLS 1.2 or newer.',
  ],
  [
    /(WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG)$/,
    'tls',
    "does not speak TLS on that port. Correct the port in the destination's url, or use http://.",
  ],
  [
    /^ERR_(SSL|TLS|OSSL)_|CERT|^EPROTO$|^INVALID_(CA|PURPOSE)$/,
    'tls',
    "failed the TLS handshake. Check the listener's certificate and TLS settings.",
  ],
  [
    /^UND_ERR_HEADERS_OVERFLOW$/,
    'reply-too-large',
    'sent more headers than the hub reads. Have the listener send fewer.',
  ],
  [
    /^(HPE_|HTTPParserError$)/,
    'connection',
    "answered with something that is not HTTP. Check the scheme and port in the destination's url.",
  ],
];

/** Carries a failure that is already put into words. */
export class FailureError extends Error {
  constructor(readonly failure: Failure) {
    super(failure.reason);
  }
}

/** The failure of a request that got no whole reply. */
export function errorFailure(
  error: Error,
  { host, origin }: Pick<Endpoint, 'host' | 'origin'>,
  sentOn?: Exchange['sentOn'],
): Failure {
  if (error instanceof FailureError) return error.failure;
  const name = (error as NodeJS.ErrnoException).code ?? error.name;
  const known = ERRORS.find(([pattern]) => pattern.test(name));
  if (known) return { code: known[1], reason: `${host} ${known[2]} (${name})` };
  if (!sentOn) return { code: 'connection', reason: `Could not connect to ${host}: ${messageOf(error)}.` };
  // TLS 1.3 checks the client after the client's handshake is over, and the server's alert is often lost in the close.
  const ifTls = origin.startsWith('https:')
    ? ' If it always does so at once, it wants a client certificate that it trusts.'
    : '';
  const advice = "Look for a crash in the listener's log, or for a limit on time or size in a proxy before it.";
  return {
    code: 'connection-lost',
    reason: `${host} closed the connection before it had answered. ${advice}${ifTls} (${name})`,
  };
}
