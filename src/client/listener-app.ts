import { createHash, timingSafeEqual } from 'node:crypto';
import { STATUS_CODES } from 'node:http';
import express, { type ErrorRequestHandler, type Express, type RequestHandler, type Response } from 'express';
import { type ISoapServiceMethod, Server } from 'soap';
import { ANY_OBJECT_WSDL, ExactWsdl, OUTBOUND_NAMESPACE } from './exact-wsdl.ts';
import type { ListenerOptions, Refusal } from './listener.ts';
import { ATTRIBUTES, type NotificationsElement, readNotifications } from './read-notifications.ts';

const MAX_REQUEST_SIZE = '128mb';

type Answer = 'ack' | Refusal | { readonly status: number; readonly text: string };

const textOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
const digest = (text: unknown): Buffer => createHash('sha256').update(String(text)).digest();

function refuse(response: Response, status: number, text = STATUS_CODES[status]): void {
  response.status(status).type('text').send(text);
}

function faultOf(text: string): object {
  // `soap` sends a text that looks like CDATA unescaped, unless something follows it.
  return { Fault: { faultcode: 'soap:Server', faultstring: text.replace(/\]\]>$/, '$& '), statusCode: 500 } };
}

function requireSecret(secret: string): RequestHandler {
  const expected = digest(secret);
  return (request, response, next) => {
    const login = Buffer.from(request.get('authorization')?.replace(/^basic /i, '') ?? '', 'base64').toString();
    const offered = [login.slice(login.indexOf(':') + 1), request.query.secret ?? ''];
    if (offered.some((text) => timingSafeEqual(digest(text), expected))) return next();
    refuse(response, 401, "Give the listener's secret as the password in the URL, or as ?secret=.");
  };
}

// Asking for XML also keeps out web pages, which cannot post it to another origin unasked.
const requireOutboundMessage: RequestHandler = (request, response, next) => {
  if (request.method !== 'POST') return refuse(response.set('allow', 'POST'), 405, 'POST outbound messages here.');
  if (request.body?.includes(OUTBOUND_NAMESPACE)) return next();
  refuse(response, 400, 'This is not an outbound message. POST a SOAP envelope with Content-Type: text/xml.');
};

const explainError: ErrorRequestHandler = (error, _request, response, _next) =>
  refuse(response, error.status ?? 500, textOf(error));

async function receive(element: NotificationsElement, options: ListenerOptions): Promise<Answer> {
  const { inbox, organizationId, screen } = options;
  const messages = readNotifications(element);
  // The last three of an ID's 18 characters are a checksum that may be left off.
  if (organizationId && organizationId.slice(0, 15) !== String(element.OrganizationId).slice(0, 15)) {
    return { status: 403, text: 'The listener takes messages from another organizationId.' };
  }
  const refusal = await screen?.(messages);
  if (refusal) return refusal;
  try {
    inbox.add(messages);
    return 'ack';
  } catch (error) {
    return { status: 503, text: `The listener could not store the messages: ${textOf(error)}` };
  }
}

/** The listener's request handler. It is apart from `startListener` so that `soap` and `express` load only when used. */
export async function listenerApp(options: ListenerOptions): Promise<Express> {
  const app = express().disable('x-powered-by');
  if (options.secret) app.use(requireSecret(options.secret));
  app.use(express.raw({ type: ['*/xml', '+xml'], limit: MAX_REQUEST_SIZE }), requireOutboundMessage, explainError);

  const notifications: ISoapServiceMethod = (element, reply, _headers, _request, response) => {
    const send = (answer: Answer): void => {
      if (typeof answer === 'string') reply?.({ Ack: answer === 'ack' });
      else if ('fault' in answer) reply?.(faultOf(answer.fault));
      else refuse(response, answer.status, 'text' in answer ? answer.text : undefined);
    };
    receive(element, options)
      .then(send)
      .catch((error) => send({ fault: textOf(error) }));
  };

  const wsdl = new ExactWsdl(options.wsdl ?? ANY_OBJECT_WSDL);
  const services = { NotificationService: { Notification: { notifications } } };
  const failure = await new Promise<unknown>((callback) => {
    const settings = {
      path: /.*/,
      services,
      attributesKey: ATTRIBUTES,
      suppressStack: true,
      enableChunkedEncoding: false,
      callback,
    };
    new Server(app, settings.path, services, wsdl, settings);
  });
  if (failure || !wsdl.definitions.services.NotificationService?.ports.Notification) {
    const why = failure
      ? textOf(failure).split(/\.?(?:\n|$)/)[0]
      : 'it has no NotificationService with a port named Notification';
    throw new Error(`This is not the WSDL of an outbound message: ${why}.`);
  }
  return app;
}
