import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Services } from '../services/services.ts';
import { cometdEndpoint } from './cometd/endpoint.ts';
import { type Exchange, replyJson } from './exchange.ts';
import { serveIdentity } from './login/identity.ts';
import { serveRevoke, serveToken } from './login/oauth.ts';
import { serveRest } from './rest/endpoint.ts';
import { errorReply } from './rest/route.ts';
import { asSalesforceError, notFound } from './salesforce-error.ts';
import { Sessions } from './sessions.ts';
import { serveSoap } from './soap/endpoint.ts';

export type Endpoints = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

export function openEndpoints(hub: Services, until: AbortSignal): Endpoints {
  const sessions = new Sessions(hub, until);
  const table: readonly [RegExp, (exchange: Exchange) => Promise<void>][] = [
    [/^\/cometd/, cometdEndpoint(hub, until)],
    [/^\/services\/data\b/, serveRest],
    [/^\/services\/Soap\//, serveSoap],
    [/^\/services\/oauth2\/token\b/, serveToken],
    [/^\/services\/oauth2\/revoke\b/, serveRevoke],
    [/^\/(services\/oauth2\/userinfo\b|id\/)/, serveIdentity],
  ];
  return async (request, response) => {
    try {
      const serve = table.find(([path]) => path.test(request.url ?? ''))?.[1];
      if (!serve) throw notFound();
      await serve({ hub, sessions, request, response });
    } catch (error) {
      const { status, body } = errorReply(asSalesforceError(error, hub.logger));
      if (response.headersSent) response.destroy();
      else replyJson(response, status, body);
    }
  };
}
