import { messageOf } from '../../model/problem.ts';
import type { Failure, FailureCode } from '../transport.ts';

/** What nodemailer adds to an error. */
export interface SmtpError extends Error {
  readonly code?: string;
  readonly response?: string;
  readonly responseCode?: number;
  readonly command?: string;
}

const TLS_ADVICE =
  'If its CA is a private one, name its certificate in tls.ca. Port 465 needs smtps://, and others smtp://.';

function meaningOf({ code, responseCode = 0, command, message }: SmtpError): [FailureCode, string] {
  if (command === 'STARTTLS' && responseCode > 0) {
    return ['tls', 'It offers no TLS. To send in plain text all the same, set tls: false.'];
  }
  // nodemailer replaces the code of a socket's error with its own, so only the words tell a TLS failure.
  if (code === 'ETLS' || (code === 'ESOCKET' && /certificate|SSL|TLS/.test(message))) return ['tls', TLS_ADVICE];
  if (code === 'EAUTH' || responseCode === 530) return ['unauthorized', "Check the destination's auth."];
  if (code === 'EDNS') return ['dns', "Correct the host in the destination's url."];
  if (responseCode === 421) return ['busy', "If this lasts, lower the destination's concurrency."];
  if (code === 'EENVELOPE') return ['nack', "Check the destination's from, to and cc."];
  if (code === 'EMESSAGE') return ['nack', "The mail server's log may say more."];
  return ['connection', "Check that it is up, and the scheme and port in the destination's url."];
}

export function smtpFailure(error: SmtpError, host: string): Failure {
  const [code, advice] = meaningOf(error);
  return { code, reason: `${host} did not take the mail: ${messageOf(error).trim().replace(/\.$/, '')}. ${advice}` };
}
