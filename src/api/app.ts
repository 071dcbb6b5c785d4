import type { RequestListener } from 'node:http';
import express, { type ErrorRequestHandler, type Router } from 'express';
import { Problem } from '../model/problem.ts';
import type { SalesforceFace } from '../salesforce/face.ts';
import type { Services } from '../services/services.ts';
import { publishRoute } from './publish-route.ts';
import { sendProblem } from './respond.ts';

const PUBLISH_PATH = /^\/v1\/events\/([^/?]+)\/?(?:\?|$)/;
/** An orchestrator's probes have no client certificate. */
const PROBES = ['/healthz', '/readyz'];

export function createApp(hub: Services, salesforce: SalesforceFace, faces: readonly Router[]): RequestListener {
  const { logger, gate } = hub;
  const publish = publishRoute(hub);
  const onError: ErrorRequestHandler = (error, _request, response, _next) => sendProblem(response, error, logger);

  const app = express()
    .disable('x-powered-by')
    .use((request, _response, next) => {
      if (!PROBES.includes(request.path)) gate.checkConnection(request);
      next();
    })
    .use(...faces)
    .use(({ method, path }) => {
      throw new Problem('not-found', `There is no ${method} ${path}.`);
    })
    .use(onError);

  return (request, response) => {
    // Publishing and Salesforce's paths go round Express, whose work for a request is several times the hub's own for an event.
    const channel = request.method === 'POST' && PUBLISH_PATH.exec(request.url ?? '')?.[1];
    if (channel) publish(channel, request, response).catch((error) => sendProblem(response, error, logger));
    else if (!gate.trusts(request) || !salesforce.handle(request, response)) app(request, response);
  };
}
