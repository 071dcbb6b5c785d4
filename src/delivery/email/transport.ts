import { createTransport } from 'nodemailer';
import MailComposer from 'nodemailer/lib/mail-composer';
import type { Logger } from 'pino';
import type { EmailDestination } from '../../config/destination.ts';
import { formatDuration } from '../../model/duration.ts';
import { Secrets } from '../../model/secrets.ts';
import { textWriter } from '../templates.ts';
import type { Notification, Outcome, Transport, Witness } from '../transport.ts';
import { type SmtpError, smtpFailure } from './smtp-failure.ts';

const MAX_SUBJECT_LENGTH = 250;
const MAX_REMEMBERED = 10_000;

/** Sends one mail for each message. */
export function emailTransport(destination: EmailDestination, logger: Logger): Transport {
  const { name, from, to, cc, login, tls, timeout } = destination;
  const { protocol, host, hostname, port } = new URL(destination.url);
  const mailer = createTransport({
    pool: true,
    maxConnections: destination.concurrency,
    // The dispatcher decides what is sent again, and when.
    maxRequeues: 0,
    host: hostname.replace(/^\[|\]$/g, ''),
    port: Number(port),
    secure: protocol === 'smtps:',
    requireTLS: tls !== undefined,
    ignoreTLS: tls === undefined,
    tls: { ...tls, rejectUnauthorized: true },
    auth: login && { user: login.username, pass: login.password },
  });
  const logins = login ? [login.password, `\0${login.username}\0${login.password}`] : [];
  const secrets = new Secrets([login?.password, ...logins.map((text) => Buffer.from(text).toString('base64'))]);
  const subjectOf = textWriter(destination.subject);
  const textOf = textWriter(destination.text);
  /** By notification ID, the recipients that the server put off when it took the mail for others. */
  const putOff = new Map<string, string[]>();

  async function deliver(notification: Notification, signal: AbortSignal, witness?: Witness): Promise<Outcome> {
    const { id } = notification;
    const mail = new MailComposer({
      from,
      to: [...to],
      cc: [...cc],
      // The same on each try, so that a mailbox can drop a repeat.
      messageId: `<${id}@${from.slice(from.lastIndexOf('@') + 1).replace('>', '')}>`,
      subject: subjectOf(notification).replace(/\s+/g, ' ').slice(0, MAX_SUBJECT_LENGTH).toWellFormed(),
      text: textOf(notification),
      headers: { 'Auto-Submitted': 'auto-generated' },
    }).compile();
    const [raw, envelope] = [await mail.build(), mail.getEnvelope()];
    witness?.('request', secrets.hide(raw.toString()));
    const sent = await mailer.sendMail({ raw, envelope: { ...envelope, to: putOff.get(id) ?? envelope.to }, signal });

    const refusals = sent.rejectedErrors ?? [];
    const reply = secrets.excerpt([...refusals.map((e) => `${e.recipient}: ${e.response}`), sent.response].join('\n'));
    witness?.('reply', reply);
    const later = refusals.filter(({ responseCode = 500 }) => responseCode < 500).map((e) => String(e.recipient));
    // A mailbox that is gone must not keep all later mail from the rest of the audience.
    if (refusals.length > later.length) logger.warn(`Not everyone gets the mail of ${name}. ${reply}`);
    putOff.delete(id);
    if (later.length === 0) return refusals.length > 0 ? { reply } : {};
    if (putOff.size < MAX_REMEMBERED) putOff.set(id, later);
    return { failure: { code: 'nack', reason: `${host} put off the mail to ${later.join(', ')}.` }, reply };
  }

  return {
    async send(batch, witness) {
      const signal = AbortSignal.timeout(timeout);
      return deliver(batch[0] as Notification, signal, witness).catch((error: SmtpError): Outcome => {
        const { code, reason } = signal.aborted
          ? { code: 'timeout' as const, reason: `${host} did not take the mail within ${formatDuration(timeout)}.` }
          : smtpFailure(error, host);
        const reply = error.response && secrets.excerpt(error.response);
        if (reply) witness?.('reply', reply);
        return { failure: { code, reason: secrets.reason(reason) }, status: error.responseCode, reply };
      });
    },
    close: async () => mailer.close({ force: true }),
  };
}
