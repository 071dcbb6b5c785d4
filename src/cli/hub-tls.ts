import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { checkServerIdentity, createSecureContext } from 'node:tls';
import { messageOf } from '../model/problem.ts';
import { CommandError, EXIT } from './exit.ts';

export interface HubTls {
  readonly cert?: string;
  readonly key?: string;
  readonly checkServerIdentity: typeof checkServerIdentity;
}

function readIdentity(file: string): { cert: string; key: string } {
  try {
    const pem = readFileSync(file, 'utf8');
    createSecureContext({ cert: pem, key: pem });
    return { cert: pem, key: pem };
  } catch (error) {
    throw new CommandError(
      `--cert needs one PEM file with both a certificate and its key, and ${file} will not do (${messageOf(error)}).`,
      EXIT.usage,
    );
  }
}

function namesIn(file: string): string | undefined {
  try {
    return new X509Certificate(readFileSync(file)).subjectAltName;
  } catch {
    // The address itself may still be among the certificate's names.
    return undefined;
  }
}

/**
 * A hub is called at its local address, which its certificate seldom names. So a trusted certificate will also do if
 * it has the names of the one in the hub's config. Unlike a fingerprint, those outlast a renewal.
 */
export function hubTls(identityFile: string | undefined, hubCertificateFile: string | undefined): HubTls {
  const names = hubCertificateFile && namesIn(hubCertificateFile);
  return {
    ...(identityFile && readIdentity(identityFile)),
    checkServerIdentity: (host, given) =>
      names && given.subjectaltname === names ? undefined : checkServerIdentity(host, given),
  };
}
