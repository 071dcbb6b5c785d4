import { z } from 'zod';
import type { Channel } from '../../model/channel.ts';
import { isLoopback } from '../../model/loopback.ts';
import type { HttpSettings } from '../http-settings.ts';
import type { Resolver } from '../resolver.ts';
import { httpUrl, named, nonEmptyList, oneOf, section, text } from '../settings.ts';
import { fieldsIn, resolveTemplate } from './message-fields.ts';
import { optionalTlsSchema, requireTls, resolveTls } from './tls.ts';

const SIZE = /^([1-9]\d{0,4}) ?([KM])B$/i;
const MAX_SIZE = 64 * 1024 ** 2;
/** The sender writes these itself, from the request and from other settings. */
const OWN_HEADERS =
  /^(host|connection|keep-alive|upgrade|expect|te|(content|transfer|accept)-encoding|content-(length|type)|soapaction|proxy-.*|webhook-(id|timestamp|signature))$/i;

/** In a body, fixed text under such a name is taken for a credential. */
export const SECRET_NAME = /pass|pwd|secret|token|key|auth|session/i;

const size = z
  .string()
  .regex(SIZE, 'Must be a size such as 64KB or 4MB.')
  .transform((value) => Number.parseInt(value, 10) * (/K/i.test(value) ? 1024 : 1024 ** 2))
  .refine((bytes) => bytes <= MAX_SIZE, 'Must be at most 64MB.')
  .meta({ kind: 'size' });

// A secret that was read from a file often ends in a line break.
const headerText = z
  .string()
  .trim()
  .regex(/^[ -~]+$/, 'Must be one line of ASCII text.');
const headerName = z
  .string()
  .regex(/^[\w!#$%&'*+.^`|~-]+$/, 'This is not the name of a header.')
  .refine((name) => !OWN_HEADERS.test(name), 'The hub sets this header itself.');

const signingSecret = z
  .string()
  .trim()
  .regex(
    /^(whsec_)?[A-Za-z\d+/]{22,}={0,2}$/,
    'Must be whsec_ and at least 16 bytes in base64. Make them with: openssl rand -base64 32',
  );

const authSchema = oneOf({
  basic: section({
    type: z.literal('basic'),
    username: text.regex(/^[^:]*$/, 'Must have no colon.').describe("The user's name."),
    password: z.string().describe("The user's password."),
  }),
  bearer: section({ type: z.literal('bearer'), token: headerText.describe('A fixed bearer token.') }),
  oauth2: section({
    type: z.literal('oauth2'),
    tokenUrl: httpUrl.describe('Where to get a token with the client credentials grant.'),
    clientId: text.describe("The OAuth client's ID."),
    clientSecret: text.describe("The OAuth client's secret."),
    credentialsIn: z.enum(['header', 'body']).default('header').describe('Where the token request carries those two.'),
    scope: text.optional().describe('The scope to ask for.'),
    audience: text.optional().describe('The audience to ask for.'),
  }),
});

/** How any HTTP destination is reached. */
export const connectionShape = {
  proxy: httpUrl.optional().describe('An HTTP proxy to go through.'),
  maxReplySize: size.optional().describe('The largest reply, such as 64KB. By default, 1MB.'),
};

/** The settings of a destination that posts to a URL. */
export const httpShape = {
  url: httpUrl.describe('Where requests go.'),
  tls: optionalTlsSchema,
  auth: authSchema.optional().describe('How the hub signs in.'),
  headers: named(headerName, headerText).describe('More headers, by name.'),
  signingSecrets: nonEmptyList(signingSecret)
    .optional()
    .describe('Signs each request with each of these, as Standard Webhooks says.'),
  ...connectionShape,
};

export const wsSecuritySchema = section({
  username: text.describe("The token's user."),
  password: text.describe("The token's password."),
  passwordType: z
    .enum(['text', 'digest'])
    .default('text')
    .describe('Whether the password is sent as it is, or as a digest.'),
})
  .optional()
  .describe('Adds a WS-Security UsernameToken.');

type Raw = z.output<z.ZodObject<typeof httpShape>> & {
  batchSize: number;
  wsSecurity?: z.output<typeof wsSecuritySchema>;
};

/** Loopback counts as safe without TLS, which it is not at the far side of a proxy. */
export function checkProxy(proxy: string | undefined, url: string, at: Resolver): void {
  if (!proxy || !isLoopback(new URL(url).hostname) || isLoopback(new URL(proxy).hostname)) return;
  at.at('proxy').mistake(`To a proxy, ${new URL(url).hostname} is its own machine. Remove the proxy.`);
}

/** Gives the settings back, with the HTTP ones resolved. */
export function resolveHttp<T extends Raw>(
  raw: T,
  channel: Channel,
  at: Resolver,
): Omit<T, 'tls' | 'headers'> & Pick<HttpSettings, 'tls' | 'headers'> {
  const { url, tls, auth, headers, wsSecurity } = raw;
  const { protocol, username, password } = new URL(url);
  const hasHeader = Object.keys(headers).some((name) => name.toLowerCase() === 'authorization');
  const logins = [auth, username || password, hasHeader].filter(Boolean);
  if (logins.length > 1) at.mistake('Give credentials once: in auth, in the url, or in an Authorization header.');

  if (logins.length > 0 || wsSecurity) requireTls(url, tls, at.at('url'));
  if (auth?.type === 'oauth2') requireTls(auth.tokenUrl, tls, at.at('auth', 'tokenUrl'));
  if (tls && (tls === 'false') !== (protocol === 'http:')) {
    at.at('tls').mistake(`This does not fit a url that starts with ${protocol}//. Change one of them.`);
  }
  checkProxy(raw.proxy, url, at);

  return {
    ...raw,
    tls: tls && tls !== 'false' ? resolveTls(tls, at.at('tls')) : undefined,
    headers: at.at('headers').each(headers, (name, source, here) => {
      const value = resolveTemplate(source, channel, here);
      if (raw.batchSize !== 1 && fieldsIn(value).length > 0) here.mistake('A field in a header needs batchSize: 1.');
      return { name, value };
    }),
  };
}
