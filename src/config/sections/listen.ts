import { createSecureContext } from 'node:tls';
import proxyAddr from 'proxy-addr';
import { z } from 'zod';
import { messageOf } from '../../model/problem.ts';
import type { ListenSettings } from '../config.ts';
import type { Resolver } from '../resolver.ts';
import { list, section, text, wholeNumber } from '../settings.ts';

function isRange(range: string): boolean {
  try {
    return Boolean(proxyAddr.compile(range));
  } catch {
    return false;
  }
}

export const addressRange = z.string().refine(isRange, 'Must be an IP address or a range, such as 10.1.0.0/16.');

export const listenSchema = section({
  host: text.default('127.0.0.1'),
  port: wholeNumber(0, 65535).default(8080),
  tls: section({ cert: text, key: text, ca: text.optional() }).optional(),
  proxies: list(addressRange).default([]),
}).prefault({});

export function resolveListen(
  { tls: files, ...settings }: z.output<typeof listenSchema>,
  at: Resolver,
): ListenSettings {
  if (!files) return settings;
  const read = (name: keyof typeof files): string | undefined => at.at('tls', name).readFile(files[name]);
  const tls = { cert: read('cert'), key: read('key'), ca: read('ca') };
  try {
    if (tls.cert && tls.key) createSecureContext(tls);
  } catch (error) {
    at.at('tls').mistake(`cert and key must be PEM files that belong together (${messageOf(error)}).`);
  }
  return { ...settings, tls };
}
