import { unescape as percentDecoded } from 'node:querystring';

/** These are flags rather than secrets, and hiding them would garble the text around them. */
const FLAG = /^(.{0,3}|true|false)$/;

/** A destination's URL, taken apart into what is sent and what may be shown. */
export class Endpoint {
  readonly origin: string;
  /** Host and port. Reasons name no more than this, since some services keep their secret in the path. */
  readonly host: string;
  /** The URL without its credentials and query. */
  readonly address: string;
  /** The path and query of the request line. */
  readonly target: string;
  readonly authorization?: string;
  private readonly secrets: readonly string[];

  constructor(url: string) {
    const { origin, host, pathname, username, password } = new URL(url);
    // The URL parser re-encodes some characters of a query, which would break a signature made over it.
    const query = (/^[^?#]*(\?[^#]*)/.exec(url.trim())?.[1] ?? '').replace(/[^!-~]+/g, encodeURIComponent);
    const login = Buffer.from(percentDecoded(`${username}:${password}`)).toString('base64');
    const hasLogin = username !== '' || password !== '';

    this.origin = origin;
    this.host = host;
    this.address = origin + pathname;
    this.target = pathname + query;
    this.authorization = hasLogin ? `Basic ${login}` : undefined;
    const values = query.split(/^\?|&/).map((pair) => pair.slice(pair.indexOf('=') + 1));
    this.secrets = [...values, ...(hasLogin ? [login, password || username] : [])]
      .flatMap((secret) => [secret, percentDecoded(secret), encodeURIComponent(percentDecoded(secret))])
      .filter((secret) => !FLAG.test(secret))
      .sort((a, b) => b.length - a.length);
  }

  /** Error pages often quote the request, secrets and all. */
  hideSecrets(text: string): string {
    return this.secrets.reduce((rest, secret) => rest.replaceAll(secret, '***'), text);
  }
}
