import proxyAddr from 'proxy-addr';
import { z } from 'zod';
import type { ListenSettings } from '../config.ts';
import { USUAL_ADDRESS } from '../local-url.ts';
import type { Resolver } from '../resolver.ts';
import { list, section, text, wholeNumber } from '../settings.ts';
import { resolveTls } from './tls.ts';

function isRange(range: string): boolean {
  try {
    return Boolean(proxyAddr.compile(range));
  } catch {
    return false;
  }
}

export const addressRange = z.string().refine(isRange, 'Must be an IP address or a range, such as 10.1.0.0/16.');

export const listenSchema = section({
  host: text.default(USUAL_ADDRESS.host).describe('The address to listen on. 0.0.0.0 is every one.'),
  port: wholeNumber(0, 65535).default(USUAL_ADDRESS.port).describe('The port. 0 takes a free one.'),
  tls: section({
    cert: text.describe("The PEM file of the hub's certificate."),
    key: text.describe('The PEM file of its private key.'),
    ca: text.optional().describe('The PEM file of an authority. Callers then need a certificate that it has signed.'),
  })
    .optional()
    .describe('Serves HTTPS.'),
  proxies: list(addressRange)
    .default([])
    .describe('The addresses and ranges of proxies whose X-Forwarded-For is believed.'),
}).prefault({});

export function resolveListen({ tls, ...settings }: z.output<typeof listenSchema>, at: Resolver): ListenSettings {
  return { ...settings, tls: tls && resolveTls(tls, at.at('tls')) };
}
