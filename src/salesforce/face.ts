import { Router } from 'express';
import type { Services } from '../operations/services.ts';

export interface SalesforceFace {
  /** `/services/...`, `/id/...` and `/cometd/...` */
  readonly router: Router;
  /** Answers the long polls in hand, so that the server can close. */
  close(): void;
}

export function salesforceFace(_hub: Services): SalesforceFace {
  return { router: Router(), close() {} };
}
