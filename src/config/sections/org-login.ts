import type { KeyObject } from 'node:crypto';
import type { z } from 'zod';
import type { TlsFiles } from '../config.ts';
import type { Resolver } from '../resolver.ts';
import { apiVersion, httpUrl, text } from '../settings.ts';
import { optionalTlsSchema, privateKeyIn, requireTls, resolveTls } from './tls.ts';

/** How to log in to a Salesforce org, or to another hub. Spread it into the section of whatever talks to one. */
export const orgLoginShape = {
  loginUrl: httpUrl.describe("The org's My Domain, or another hub's address."),
  clientId: text.describe("The connected app's consumer key, or a hub client's name."),
  clientSecret: text.optional().describe('Its secret, for the client credentials flow.'),
  username: text.optional().describe('The user, to log in with a JWT in place of clientSecret.'),
  privateKeyPath: text.optional().describe('The PEM file of the RSA key that signs the JWT.'),
  audience: httpUrl.optional().describe("The JWT's audience. By default, Salesforce's login or test host."),
  apiVersion: apiVersion.describe("The version of the org's API to call."),
  tls: optionalTlsSchema,
};

interface JwtGrant {
  readonly username: string;
  readonly privateKey: KeyObject;
  readonly audience: string;
}

export interface OrgLogin {
  /** With no slash at its end. */
  readonly loginUrl: string;
  readonly clientId: string;
  readonly grant: { readonly clientSecret: string } | JwtGrant;
  readonly apiVersion: string;
  readonly tls?: TlsFiles;
}

type Raw = z.output<z.ZodObject<typeof orgLoginShape>>;

/** Salesforce wants to be named by one of its two login hosts, whichever of its addresses takes the request. */
function usualAudience({ hostname, origin }: URL): string {
  if (!hostname.endsWith('.salesforce.com')) return origin;
  return `https://${/^test\.|\.(sandbox|scratch)\.my\./.test(hostname) ? 'test' : 'login'}.salesforce.com`;
}

function readPrivateKey(path: string, at: Resolver): KeyObject | undefined {
  const key = privateKeyIn(at.readFile(path), at);
  if (!key || (key.asymmetricKeyType === 'rsa' && Number(key.asymmetricKeyDetails?.modulusLength) >= 2048)) return key;
  return at.mistake('Must be an RSA key of 2048 bits or more.');
}

function resolveGrant(raw: Raw, at: Resolver): OrgLogin['grant'] | undefined {
  const { clientSecret, username, privateKeyPath, audience = usualAudience(new URL(raw.loginUrl)) } = raw;
  if (clientSecret && !username && !privateKeyPath) return { clientSecret };
  if (clientSecret || !username || !privateKeyPath) {
    return at.mistake('Give either clientSecret, or both username and privateKeyPath to log in with a JWT.');
  }
  const privateKey = readPrivateKey(privateKeyPath, at.at('privateKeyPath'));
  return privateKey && { username, privateKey, audience };
}

export function resolveOrgLogin(raw: Raw, at: Resolver): OrgLogin | undefined {
  const { origin, pathname, username, password, search, protocol, hostname } = new URL(raw.loginUrl);
  if (username || password || search) return at.at('loginUrl').mistake('Must have no credentials and no query.');
  if (protocol === 'http:' && hostname.endsWith('.salesforce.com')) {
    return at.at('loginUrl').mistake('Must start with https://, or the secret would travel unprotected.');
  }
  requireTls(raw.loginUrl, raw.tls, at.at('loginUrl'));
  const grant = resolveGrant(raw, at);
  const loginUrl = origin + pathname.replace(/(\/services\/oauth2\/token)?\/*$/, '');
  const tls = typeof raw.tls === 'object' ? resolveTls(raw.tls, at.at('tls')) : undefined;
  return grant && { loginUrl, clientId: raw.clientId, grant, apiVersion: raw.apiVersion, tls };
}
