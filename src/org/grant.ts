import type { OrgLogin } from '../config/sections/org-login.ts';

/** Salesforce refuses an assertion that lives much longer. */
const ASSERTION_LIFE = '3m';

/** The form for the token endpoint, and the secret in it. */
export async function grantForm({ clientId, grant }: OrgLogin): Promise<{ form: string; secret: string }> {
  if ('clientSecret' in grant) {
    const form = { grant_type: 'client_credentials', client_id: clientId, client_secret: grant.clientSecret };
    return { form: String(new URLSearchParams(form)), secret: grant.clientSecret };
  }
  const { SignJWT } = await import('jose');
  const assertion = await new SignJWT({ iss: clientId, sub: grant.username, aud: grant.audience })
    .setProtectedHeader({ alg: 'RS256' })
    .setExpirationTime(ASSERTION_LIFE)
    .sign(grant.privateKey);
  const form = { grant_type: 'urn:ietf:params:oauth:grant-type:jwt-bearer', assertion };
  return { form: String(new URLSearchParams(form)), secret: assertion };
}
