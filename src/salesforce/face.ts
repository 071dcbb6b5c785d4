import { Router } from 'express';
import type { Services } from '../operations/services.ts';
import type { Endpoints } from './endpoints.ts';

export interface SalesforceFace {
  /** `/services/...`, `/id/...` and `/cometd/...` */
  readonly router: Router;
  /** Answers the long polls in hand, so that the server can close. */
  close(): void;
}

const PATHS = /^\/(services|id|cometd)([/?]|$)/;

/** What serves the paths is loaded at the first request to one. */
export function salesforceFace(hub: Services): SalesforceFace {
  const lifetime = new AbortController();
  let endpoints: Promise<Endpoints> | undefined;
  return {
    router: Router().use(async (request, response, next) => {
      if (!PATHS.test(request.url)) return next();
      endpoints ??= import('./endpoints.ts').then(({ openEndpoints }) => openEndpoints(hub, lifetime.signal));
      await (await endpoints)(request, response);
    }),
    close: () => lifetime.abort(),
  };
}
