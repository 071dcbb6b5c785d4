import type { IncomingMessage } from 'node:http';
import { fileURLToPath } from 'node:url';
import express, { type RequestHandler, Router } from 'express';
import type { Client } from '../config/config.ts';
import { Problem } from '../model/problem.ts';
import type { Services } from '../services/services.ts';
import { SCREEN_PATHS } from './protocol.ts';
import { ConsoleSessions } from './session.ts';

interface ConsoleFace {
  readonly router: Router;
  /** The client that is signed in to the console, for a request with no bearer token. Throws if the request is not the console's own. */
  signedIn(request: IncomingMessage): Promise<Client | undefined>;
}

/** The build writes the bundle there, and this path finds it from `src` and from `dist`. */
const ASSETS = fileURLToPath(new URL('../../dist/console/assets', import.meta.url));

const POLICY = [
  "default-src 'none'",
  ...['script-src', 'style-src', 'img-src', 'connect-src'].map((directive) => `${directive} 'self'`),
  ...['base-uri', 'form-action', 'frame-ancestors'].map((directive) => `${directive} 'none'`),
  "require-trusted-types-for 'script'",
];

const protect: RequestHandler = (_request, response, next) => {
  response.set({
    'content-security-policy': POLICY.join('; '),
    'cross-origin-opener-policy': 'same-origin',
    'referrer-policy': 'same-origin',
    'x-content-type-options': 'nosniff',
  });
  next();
};

const sendPage: RequestHandler = (_request, response, next) => {
  response.sendFile('index.html', { root: ASSETS }, (error) => {
    if (error && !response.headersSent)
      next(new Problem('unavailable', 'The console is not built. Run: npm run build'));
  });
};

export function consoleFace(hub: Services): ConsoleFace {
  const sessions = new ConsoleSessions(hub);
  const router = Router()
    .use(sessions.router())
    .use('/console', protect, express.static(ASSETS))
    .get([...SCREEN_PATHS], protect, sendPage);
  return { router, signedIn: (request) => sessions.clientOf(request) };
}
