import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Path } from '../config/config-error.ts';
import { localUrl, USUAL_ADDRESS } from '../config/local-url.ts';
import { YamlSource } from '../config/yaml-source.ts';
import { readConfig } from './config-file.ts';

interface HubAddress {
  readonly url: string;
  /** The file of its certificate. */
  readonly certificate?: string;
  /** The first admin's. */
  readonly secret?: string;
}

/** The sections that may be long, each up to the next line that starts at the margin. */
const LONG_SECTIONS = /^(objects|events|destinations|rules|sources|warehouse):.*(\r?\n([ \t#].*|(?=\r?\n)))*/gm;

/** Gives nothing, or throws, if these few settings are not plainly right. */
function skim(file: string, text: string, needsSecret: boolean): HubAddress | undefined {
  const source = new YamlSource(file, text);
  const read = (...path: Path): unknown => source.read(process.env, path);
  const host = read('listen', 'host') || USUAL_ADDRESS.host;
  const port = read('listen', 'port') || USUAL_ADDRESS.port;
  const given = source.keysAt(['listen']);
  const isUnderstood = given.every((key) => ['host', 'port', 'tls', 'proxies'].includes(key));
  if (!isUnderstood || typeof host !== 'string' || !/^\d+$/.test(String(port))) return undefined;
  const url = localUrl({ host, port: Number(port), tls: given.includes('tls') });
  const certificate = given.includes('tls') ? resolve(dirname(file), String(read('listen', 'tls', 'cert'))) : undefined;
  if (!needsSecret) return { url, certificate };
  const admin = source.keysAt(['clients']).find((name) => /^true$/i.test(String(read('clients', name, 'admin'))));
  const secret = admin && read('clients', admin, 'secret');
  return secret && typeof secret === 'string' ? { url, certificate, secret } : undefined;
}

/**
 * Checking a whole config takes several times as long as the rest of a command, and needs every secret and key file of
 * the hub's. So that is done only to say what is wrong.
 */
export async function hubAddress(file: string, needsSecret: boolean): Promise<HubAddress> {
  const text = readFileSync(file, 'utf8');
  // The whole text is for a setting that uses an anchor in one of the long sections.
  for (const part of [text.replace(LONG_SECTIONS, ''), text]) {
    try {
      const address = skim(file, part, needsSecret);
      if (address) return address;
    } catch {
      // The whole check reports it, with any other mistakes.
    }
  }
  const { listen, clients } = await readConfig(file);
  return { url: localUrl(listen), secret: clients.find((client) => client.admin)?.secret };
}
