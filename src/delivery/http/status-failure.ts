import { type IncomingHttpHeaders, STATUS_CODES } from 'node:http';
import { type Milliseconds, SECOND } from '../../model/duration.ts';
import type { Failure, FailureCode } from '../transport.ts';
import { Endpoint } from './endpoint.ts';

type Meaning = readonly [FailureCode, string];

const OTHER: Meaning = ['http-error', "The reply or the listener's log may say why."];
const STATUSES: Readonly<Record<number, Meaning>> = {
  401: ['unauthorized', "Check the destination's credentials, and organizationId if the listener asks for it."],
  403: [
    'unauthorized',
    "Check the destination's credentials, and the addresses and organizationId that the listener allows.",
  ],
  404: ['not-found', "Check the path in the destination's url, and that the listener is deployed."],
  405: ['http-error', "The destination's url must name an address that takes the request's method."],
  407: ['unauthorized', "Check the credentials in the destination's proxy."],
  408: ['timeout', "The listener gave up waiting for the request. Lower the destination's batchSize."],
  413: ['http-error', "Lower the destination's batchSize, or raise the listener's limit on a request's size."],
  415: ['http-error', "Have the listener accept the request's content type."],
  429: ['busy', 'If this lasts, give the destination a rateLimit, or lower its concurrency.'],
  502: ['gateway', 'A proxy could not get an answer from the listener. Check that the listener is up.'],
  503: ['busy', 'The listener is down or overloaded.'],
  504: [
    'gateway',
    "A proxy gave up waiting for the listener. Lower the destination's batchSize, or raise the proxy's timeout.",
  ],
};

function redirect(location: string | undefined, { address, secretPath }: Endpoint): Meaning {
  if (!location || !URL.canParse(location, address)) return ['redirect', "Correct the destination's url."];
  const target = new Endpoint(new URL(location, address).href, secretPath);
  const advice = "If that is the listener and not a login page, put it in the destination's url.";
  return ['redirect', `It points to ${target.address}, and redirects are not followed. ${advice}`];
}

export function failureCodeOf(status: number): FailureCode {
  return (STATUSES[status] ?? OTHER)[0];
}

/** The failure that a status stands for, or nothing for 2xx. */
export function statusFailure(status: number, headers: IncomingHttpHeaders, endpoint: Endpoint): Failure | undefined {
  if (status < 300) return undefined;
  const [code, advice] = status < 400 ? redirect(headers.location, endpoint) : (STATUSES[status] ?? OTHER);
  return { code, reason: `The listener answered ${`${status} ${STATUS_CODES[status] ?? ''}`.trim()}. ${advice}` };
}

/** Reads `Retry-After`. A date is measured against the reply's own `Date`, so that the two clocks need not agree. */
export function retryAfterOf(headers: IncomingHttpHeaders): Milliseconds | undefined {
  const text = String(headers['retry-after']).trim();
  if (/^\d+$/.test(text)) return Math.min(Number(text) * SECOND, Number.MAX_SAFE_INTEGER);
  if (!text.endsWith('GMT')) return undefined;
  const wait = Date.parse(text) - (Date.parse(String(headers.date)) || Date.now());
  return Number.isNaN(wait) ? undefined : Math.max(wait, 0);
}
