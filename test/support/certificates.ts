import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { generate } from 'selfsigned';
import { scratchFolder } from './configs.ts';

const DAY = 86_400_000;
const THIS_MACHINE = [
  { type: 7, ip: '127.0.0.1' },
  { type: 2, value: 'localhost' },
];

/** A certificate and its key, as PEM text. Without an issuer it signs itself. */
export async function certificate(name, { issuer, isCa = false, days = 1, altNames = THIS_MACHINE } = {}) {
  const pems = await generate([{ name: 'commonName', value: name }], {
    keyType: 'ec',
    algorithm: 'sha256',
    ca: issuer,
    notBeforeDate: new Date(Date.now() - 10 * DAY),
    notAfterDate: new Date(Date.now() + days * DAY),
    extensions: [isCa ? { name: 'basicConstraints', cA: true } : { name: 'subjectAltName', altNames }],
  });
  return { cert: pems.cert, key: pems.private };
}

/** Writes each text to a file that goes with the test, and gives the paths under the same names. */
export function pemFiles(texts) {
  const folder = scratchFolder();
  for (const [name, text] of Object.entries(texts)) writeFileSync(join(folder, name), text);
  return Object.fromEntries(Object.keys(texts).map((name) => [name, join(folder, name)]));
}
