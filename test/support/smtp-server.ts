import { simpleParser } from 'mailparser';
import { SMTPServer } from 'smtp-server';
import { listenForTest } from './http-server.ts';

/** A real SMTP server that keeps each mail, parsed, with its envelope. `options` are those of `smtp-server`. */
export async function startSmtpServer(options = {}) {
  const mails = [];
  const smtp = new SMTPServer({
    authOptional: !options.onAuth,
    disabledCommands: options.key ? [] : ['STARTTLS'],
    disableReverseLookup: true,
    async onData(stream, { envelope, secure, user }, done) {
      const recipients = envelope.rcptTo.map(({ address }) => address);
      mails.push({ ...(await simpleParser(stream)), recipients, secure, user });
      done();
    },
    ...options,
  });
  // A client that breaks off a handshake is an error to the server.
  smtp.on('error', () => {});
  return { url: `${options.secure ? 'smtps' : 'smtp'}://127.0.0.1:${await listenForTest(smtp.server)}`, mails };
}
