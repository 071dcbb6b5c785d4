import { unescape as percentDecode } from 'node:querystring';
import type { Config } from '../../config/config.ts';
import { unique } from '../../runtime/collections.ts';
import { splitUrl } from '../exchange.ts';
import { asSalesforceError, notFound, SalesforceError } from '../salesforce-error.ts';
import { errorReply, type RestContext, type RestReply, type RestRoute } from './route.ts';

interface RestCall {
  readonly method: string;
  /** From `/services/data/` on, with its query. */
  readonly url: string;
  readonly body?: unknown;
}

export type Dispatch = (context: RestContext, call: RestCall) => Promise<RestReply>;

const BASE = /^\/services\/data\/v(\d+\.\d)(?:\/(.*))?$/;

function match(
  { channels }: Config,
  pattern: readonly string[],
  segments: readonly string[],
): Record<string, string> | undefined {
  if (pattern.length !== segments.length) return undefined;
  const params: Record<string, string> = {};
  for (const [index, part] of pattern.entries()) {
    const segment = segments[index] as string;
    const name = part.startsWith('{') && part.slice(1, -1);
    if (!name) {
      if (part !== segment.toLowerCase()) return undefined;
    } else if (name === 'object' || name === 'event' || name === 'channel') {
      const channel = channels.get(segment);
      if (!channel || (name !== 'channel' && channel.kind !== name)) return undefined;
      params[name] = channel.name;
    } else params[name] = segment;
  }
  return params;
}

/** Runs a call through the first route that matches. A refusal is a reply like any other. */
export function dispatcher(routes: readonly RestRoute[]): Dispatch {
  const table = routes.map((route) => ({
    route,
    pattern: route.path.split('/').map((part) => (part.startsWith('{') ? part : part.toLowerCase())),
  }));
  return async (context, { method, url, body }) => {
    try {
      const { path, query } = splitUrl(url);
      const [, version, rest = ''] = BASE.exec(path) ?? [];
      if (!version) throw notFound();
      const segments = rest.split('/').map((segment) => percentDecode(segment));
      // Salesforce's way for HTTP libraries that have no PATCH.
      const meant = (method === 'POST' && query.get('_HttpMethod')) || method;
      const allowed: string[] = [];
      for (const { route, pattern } of table) {
        const params = match(context.hub.config, pattern, segments);
        if (params && route.method === meant) return await route.handle({ version, params, query, body, ...context });
        if (params) allowed.push(route.method);
      }
      if (allowed.length === 0) throw notFound();
      const message = `HTTP Method '${meant.slice(0, 20)}' not allowed. Allowed are ${unique(allowed).join(',')}`;
      throw new SalesforceError(405, 'METHOD_NOT_ALLOWED', message);
    } catch (error) {
      return errorReply(asSalesforceError(error, context.hub.logger));
    }
  };
}
