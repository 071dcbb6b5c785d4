import { soapApiUrl } from '../../delivery/outbound-message/contract.ts';
import type { Services } from '../../services/services.ts';
import { type Caller, nameOf, publisherOf, userIdOf } from '../caller.ts';
import { type Exchange, instanceUrl, replyJson, splitUrl } from '../exchange.ts';
import { notFound } from '../salesforce-error.ts';
import { tokenOf } from '../sessions.ts';

export function identityPath({ config }: Services, caller: Caller): string {
  return `/id/${config.organizationId}/${userIdOf(publisherOf(caller))}`;
}

/** `/services/oauth2/userinfo` and a token's `id` URL. One answer has what the readers of each look for. */
export async function serveIdentity(exchange: Exchange): Promise<void> {
  const { hub, sessions, request, response } = exchange;
  const { path, query } = splitUrl(request.url ?? '');
  const token = tokenOf(request) ?? query.get('oauth_token') ?? query.get('access_token') ?? undefined;
  const caller = await sessions.callerOf(request, token);
  if (path.startsWith('/id/') && path !== identityPath(hub, caller)) throw notFound();

  const base = instanceUrl(exchange);
  const id = base + identityPath(hub, caller);
  const name = nameOf(caller);
  const rest = `${base}/services/data/v{version}/`;
  const soap = (api: string): string => soapApiUrl(base, api, '{version}', hub.config.organizationId);
  replyJson(response, 200, {
    id,
    sub: id,
    user_id: userIdOf(publisherOf(caller)),
    organization_id: hub.config.organizationId,
    username: name,
    preferred_username: name,
    name,
    display_name: name,
    active: true,
    user_type: 'STANDARD',
    urls: { rest, sobjects: `${rest}sobjects/`, query: `${rest}query/`, partner: soap('u'), enterprise: soap('c') },
  });
}
