import type { ServerResponse } from 'node:http';
import type { Client } from '../../config/config.ts';
import { bodyReader } from '../../ingest/read-body.ts';
import { Problem } from '../../model/problem.ts';
import type { Services } from '../../services/services.ts';
import { API_VERSION, type Exchange, reply, replyJson } from '../exchange.ts';
import { tokenOf } from '../sessions.ts';
import { BayeuxError, type BayeuxMessage, failure, MAX_BODY_BYTES, parseMessages, STOP } from './bayeux.ts';
import { type Answer, BayeuxServer } from './server.ts';

/** Any version will do, and so will the suffix that some clients add. */
const PATH = /^\/cometd\/(replay\/)?\d+\.\d+([/?]|$)/;
const NO_VERSION = `400::API version in the URI is mandatory. URI format: '/cometd/${API_VERSION}.0'`;
const readBody = bodyReader(MAX_BODY_BYTES);
const OPEN = Buffer.from('[');

async function authorise({ sessions, request }: Exchange): Promise<Client> {
  if (!tokenOf(request)) throw new BayeuxError('401::Request requires authentication', STOP);
  const { client } = await sessions.callerOf(request);
  if (!client) throw new Problem('forbidden', 'A callback session may not subscribe');
  return client;
}

/** The events go to the socket from the cache, without a copy. */
function write(response: ServerResponse, { events, replies }: Answer): void {
  const parts = [OPEN, ...events, Buffer.from(JSON.stringify(replies).slice(1))];
  response.writeHead(200, {
    'content-type': 'application/json; charset=utf-8',
    'content-length': parts.reduce((bytes, part) => bytes + part.length, 0),
    'cache-control': 'no-store',
  });
  response.cork();
  for (const part of parts) response.write(part);
  response.end();
}

/** `/cometd/{version}` */
export function cometdEndpoint(hub: Services, until: AbortSignal): (exchange: Exchange) => Promise<void> {
  const server = new BayeuxServer(hub, until);
  return async (exchange) => {
    const { request, response } = exchange;
    // faye takes any JSON for replies to its messages, and waits in silence if it is not. So these refusals are text.
    if (request.method !== 'POST')
      return reply(response, 400, 'text/plain', '400::Only long polling, by POST, is served');
    let messages: BayeuxMessage[];
    try {
      messages = parseMessages(await readBody(request, response));
    } catch (error) {
      if (error instanceof BayeuxError) return reply(response, 400, 'text/plain', error.message);
      if (!(error instanceof Problem)) throw error;
      if (error.code === 'too-large') return reply(response, 413, 'text/plain', '413::Maximum Request Size Exceeded');
      return reply(response, 400, 'text/plain', `400::${error.message}`);
    }
    if (!PATH.test(request.url ?? '')) {
      return replyJson(
        response,
        400,
        messages.map((message) => failure(message, new BayeuxError(NO_VERSION, STOP))),
      );
    }
    const onGone = (callback: () => void): unknown =>
      response.destroyed ? callback() : response.once('close', callback);
    write(response, await server.answer(messages, { authorise: () => authorise(exchange), onGone }));
  };
}
