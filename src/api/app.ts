import type { RequestListener } from 'node:http';
import express, { type ErrorRequestHandler } from 'express';
import type { Logger } from 'pino';
import { Problem } from '../model/problem.ts';
import type { Services } from '../operations/services.ts';
import { bearerAuthentication } from './authenticate.ts';
import { operationRoutes } from './operation-routes.ts';
import { publishRoute } from './publish-route.ts';
import { send, sendProblem } from './respond.ts';

const PUBLISH_PATH = /^\/v1\/events\/([^/?]+)\/?(?:\?|$)/;

export function createApp(hub: Services, logger: Logger): RequestListener {
  const authenticate = bearerAuthentication(hub.config.clients);
  const publish = publishRoute(hub, authenticate);
  const onError: ErrorRequestHandler = (error, _request, response, _next) => sendProblem(response, error, logger);

  const app = express()
    .disable('x-powered-by')
    .get(['/healthz', '/readyz'], (_request, response) => send(response, 200, 'text/plain', 'ok\n'))
    .use(operationRoutes(hub, authenticate))
    .use(({ method, path }) => {
      throw new Problem('not-found', `There is no ${method} ${path}.`);
    })
    .use(onError);

  return (request, response) => {
    // Publishing goes round Express, whose work for a request is several times the hub's own for an event.
    const channel = request.method === 'POST' && PUBLISH_PATH.exec(request.url ?? '')?.[1];
    if (channel) publish(channel, request, response).catch((error) => sendProblem(response, error, logger));
    else app(request, response);
  };
}
