import type { IncomingMessage, ServerResponse } from 'node:http';
import { toJson } from '../model/json.ts';
import { send } from '../runtime/http.ts';
import type { Services } from '../services/services.ts';
import type { Sessions } from './sessions.ts';

export const API_VERSION = 66;

/** One HTTP request to one of Salesforce's paths. */
export interface Exchange {
  readonly hub: Services;
  readonly sessions: Sessions;
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
}

export function reply(response: ServerResponse, status: number, type: string, body: string): void {
  if (status === 429 || status === 503) response.setHeader('retry-after', '1');
  send(response, status, type, body);
}

export function replyJson(response: ServerResponse, status: number, body: unknown): void {
  if (body === undefined) response.writeHead(status).end();
  else reply(response, status, 'application/json', toJson(body));
}

/** A URL's path, without a trailing slash, and its query. */
export function splitUrl(url: string): { path: string; query: URLSearchParams } {
  const mark = url.includes('?') ? url.indexOf('?') : url.length;
  return { path: url.slice(0, url[mark - 1] === '/' ? mark - 1 : mark), query: new URLSearchParams(url.slice(mark)) };
}

/** Where a client that has logged in sends its calls: `publicUrl`, or else where it sent this one. */
export function instanceUrl({ hub, request }: Exchange): string {
  const { host = '' } = request.headers;
  if (hub.config.publicUrl || !/^[\w.:[\]-]+$/.test(host)) return hub.publicUrl;
  return `${new URL(hub.publicUrl).protocol}//${host}`;
}
