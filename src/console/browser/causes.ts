import type { FailureCode } from '../../delivery/transport.ts';

const CAUSES: Record<FailureCode | 'duplicate-key' | 'unknown-fields', string> = {
  nack: 'The listener said no',
  fault: 'The listener reported a fault',
  'no-acknowledgement': 'No acknowledgement in the reply',
  'http-error': 'An HTTP error',
  redirect: 'Redirected elsewhere',
  'reply-too-large': 'The reply was too large',
  'invalid-event': 'The event is not valid',
  'hub-error': 'The hub could not send it',
  connection: 'Could not connect',
  'connection-lost': 'The connection was cut',
  dns: 'Unknown host name',
  tls: 'A TLS or certificate problem',
  timeout: 'No answer in time',
  unauthorized: 'Credentials refused',
  'not-found': 'Nothing at that URL',
  busy: 'The listener is busy',
  gateway: 'A gateway failed',
  'duplicate-key': 'Duplicates a key',
  'unknown-fields': 'Needs a field that is unknown',
};

/** A failure's or a hold's code in plain words. */
export function causeOf(code: string): string {
  return Object.hasOwn(CAUSES, code) ? CAUSES[code as keyof typeof CAUSES] : code;
}
