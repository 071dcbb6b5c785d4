import type { IncomingMessage } from 'node:http';
import { Router } from 'express';
import type { Client } from '../config/config.ts';
import type { Services } from '../operations/services.ts';

export interface ConsoleFace {
  readonly router: Router;
  /** The client that is signed in to the console, for a request with no bearer token. Throws if the request is not the console's own. */
  signedIn(request: IncomingMessage): Promise<Client | undefined>;
}

export function consoleFace(_hub: Services): ConsoleFace {
  return { router: Router(), signedIn: async () => undefined };
}
