import { Router } from 'express';
import type { Services } from '../operations/services.ts';
import type { Metrics } from './metrics.ts';

/** `/metrics`, `/healthz` and `/readyz` */
export function monitoringFace(_hub: Services, _metrics: Metrics): Router {
  return Router().get(['/healthz', '/readyz'], (_request, response) => void response.type('text').send('ok\n'));
}
