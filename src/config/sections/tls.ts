import { createPrivateKey, type KeyObject, X509Certificate } from 'node:crypto';
import { createSecureContext } from 'node:tls';
import { z } from 'zod';
import { isLoopback } from '../../model/loopback.ts';
import type { TlsFiles } from '../config.ts';
import type { Resolver } from '../resolver.ts';
import { section, text } from '../settings.ts';

const tlsFilesSchema = section({
  ca: text.optional().describe('The PEM file of the authorities to trust, in place of the public ones.'),
  cert: text.optional().describe("The PEM file of the hub's client certificate."),
  key: text.optional().describe('The PEM file of its private key.'),
});

/** `true` means TLS with the system's certificate authorities. */
export const clientTlsSchema = z
  .preprocess((value) => (value === 'true' ? {} : value === 'false' ? undefined : value), tlsFilesSchema.optional())
  .meta({ shorthand: z.enum(['true', 'false']) })
  .describe('The files for TLS, or true for TLS with the public authorities.');

/** As `clientTlsSchema`, where leaving it out and saying `false` mean different things. */
export const optionalTlsSchema = z
  .preprocess((value) => (value === 'true' ? {} : value), z.literal('false').or(tlsFilesSchema))
  .meta({ shorthand: z.literal('true') })
  .optional()
  .describe('The files for TLS, or false to allow credentials without it.');

/** For a URL to which credentials are sent. */
export function requireTls(url: string, tls: z.output<typeof optionalTlsSchema>, at: Resolver): void {
  const { protocol, hostname } = new URL(url);
  if (protocol === 'https:' || isLoopback(hostname) || tls === 'false') return;
  at.mistake('Credentials would travel unprotected. Use https://, or set tls: false if the network is safe.');
}

function parsed<T>(pem: string | undefined, parse: (pem: string) => T, what: string, at: Resolver): T | undefined {
  try {
    return pem === undefined ? undefined : parse(pem);
  } catch {
    return at.mistake(`The file must hold ${what}.`);
  }
}

export function privateKeyIn(pem: string | undefined, at: Resolver): KeyObject | undefined {
  return parsed(pem, createPrivateKey, 'a private key as PEM text, with no passphrase', at);
}

export function resolveTls({ ca, cert, key }: z.output<typeof tlsFilesSchema>, at: Resolver): TlsFiles {
  if (!cert !== !key) at.mistake('Give both cert and key, or neither.');
  const files = { ca: at.at('ca').readFile(ca), cert: at.at('cert').readFile(cert), key: at.at('key').readFile(key) };
  // Node takes any text for a CA without a word, and then trusts nobody.
  const [, certificate] = (['ca', 'cert'] as const).map((name) =>
    parsed(files[name], (pem) => new X509Certificate(pem), 'a certificate as PEM text', at.at(name)),
  );
  const privateKey = privateKeyIn(files.key, at.at('key'));
  if (certificate && privateKey && !certificate.checkPrivateKey(privateKey)) {
    at.at('key').mistake('This is not the key of the first certificate in cert.');
  } else if (certificate && privateKey) {
    parsed(
      files.cert,
      () => createSecureContext(files),
      'a whole chain, with keys that are long enough',
      at.at('cert'),
    );
  }
  return files;
}
