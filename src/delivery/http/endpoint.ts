import { unescape as percentDecoded } from 'node:querystring';

export function fitForRequestLine(text: string): string {
  return text.replace(/[^!-~]+/g, encodeURIComponent);
}

export function base64Login(username: string, password: string): string {
  return Buffer.from(`${username}:${password}`).toString('base64');
}

/** Tells a random key from a name such as `OrderListener.asmx`, which is made of words. */
function looksRandom(segment: string): boolean {
  const pieces = segment.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? [];
  const manyDigits = segment.replace(/\D/g, '').length > 2;
  return segment.length >= 8 && (manyDigits || pieces.length * 3 > segment.length || pieces.some((p) => p.length > 15));
}

/** A destination's URL, taken apart into what is sent and what may be shown. */
export class Endpoint {
  readonly origin: string;
  /** Host and port. Reasons name no more than this. */
  readonly host: string;
  /** The URL without its credentials, its query and what may be secret in its path. */
  readonly address: string;
  /** The path and query of the request line. */
  readonly target: string;
  readonly authorization?: string;
  readonly secrets: readonly string[];

  constructor(
    url: string,
    readonly secretPath = false,
  ) {
    const { protocol, host, pathname, username, password } = new URL(url);
    // The URL parser re-encodes some characters of a query, which would break a signature made over it.
    const query = fitForRequestLine(/^[^?#]*(\?[^#]*)/.exec(url.trim())?.[1] ?? '');
    const hasLogin = username !== '' || password !== '';
    const login = base64Login(percentDecoded(username), percentDecoded(password));
    const segments = pathname.split('/');
    const keys = segments.filter(looksRandom);
    // What follows a template's first field differs from one request to the next.
    const fixedPath = pathname.slice(1).replace(/\/?(%7B%7B.*)?$/, '');
    const hidesPath = secretPath && pathname.length > 1;
    const shownPath = hidesPath ? '/***' : segments.map((part) => (keys.includes(part) ? '***' : part)).join('/');

    this.origin = `${protocol}//${host}`;
    this.host = host;
    this.address = this.origin + shownPath;
    this.target = pathname + query;
    this.authorization = hasLogin ? `Basic ${login}` : undefined;
    this.secrets = [
      ...query.split(/^\?|&/).map((pair) => pair.slice(pair.indexOf('=') + 1)),
      ...keys,
      ...(hidesPath ? [fixedPath, fixedPath.slice(fixedPath.lastIndexOf('/') + 1)] : []),
      ...(hasLogin ? [login, password || username] : []),
    ].flatMap((secret) => [secret, percentDecoded(secret)]);
  }
}
