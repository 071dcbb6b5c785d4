import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Services } from '../services/services.ts';
import type { Endpoints } from './endpoints.ts';

export interface SalesforceFace {
  /** Answers a request to `/services/...`, `/id/...` or `/cometd/...`, and says whether it was one. */
  handle(request: IncomingMessage, response: ServerResponse): boolean;
  /** Answers the long polls in hand, so that the server can close. */
  close(): void;
}

const PATHS = /^\/(services|id|cometd)([/?]|$)/;

/** What serves the paths is loaded at the first request to one. */
export function salesforceFace(hub: Services): SalesforceFace {
  const lifetime = new AbortController();
  let endpoints: Promise<Endpoints> | undefined;
  const handle: SalesforceFace['handle'] = (request, response) => {
    if (!PATHS.test(request.url ?? '')) return false;
    endpoints ??= import('./endpoints.ts').then(({ openEndpoints }) => openEndpoints(hub, lifetime.signal));
    endpoints
      .then((serve) => serve(request, response))
      .catch((error) => {
        hub.logger.error({ err: error }, 'A request failed.');
        response.destroy();
      });
    return true;
  };
  return {
    handle,
    close: () => lifetime.abort(),
  };
}
