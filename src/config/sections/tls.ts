import { z } from 'zod';
import type { TlsFiles } from '../config.ts';
import type { Resolver } from '../resolver.ts';
import { section, text } from '../settings.ts';

export const tlsFilesSchema = section({ ca: text.optional(), cert: text.optional(), key: text.optional() });

/** `true` means TLS with the system's certificate authorities. */
export const clientTlsSchema = z.preprocess(
  (value) => (value === 'true' ? {} : value === 'false' ? undefined : value),
  tlsFilesSchema.optional(),
);

export function resolveTls({ ca, cert, key }: z.output<typeof tlsFilesSchema>, at: Resolver): TlsFiles {
  if (!cert !== !key) at.mistake('Give both cert and key, or neither.');
  return { ca: at.at('ca').readFile(ca), cert: at.at('cert').readFile(cert), key: at.at('key').readFile(key) };
}
