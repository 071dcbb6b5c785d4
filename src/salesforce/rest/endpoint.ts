import { readBody } from '../../ingest/read-body.ts';
import { parseJson } from '../../model/json.ts';
import { messageOf } from '../../model/problem.ts';
import { streamNamed } from '../../services/services.ts';
import { type Exchange, replyJson } from '../exchange.ts';
import { malformed } from '../refusals.ts';
import { CATALOGUE_ROUTES, VERSIONS } from './catalogue.ts';
import { compositeRoute } from './composite.ts';
import { dispatcher } from './dispatch.ts';
import { PUBLISH_ROUTES } from './publish.ts';
import { RECORD_ROUTES } from './record-routes.ts';
import type { RestContext } from './route.ts';

const SUBREQUEST_ROUTES = [...PUBLISH_ROUTES, ...CATALOGUE_ROUTES, ...RECORD_ROUTES];
const dispatch = dispatcher([...SUBREQUEST_ROUTES, compositeRoute(dispatcher(SUBREQUEST_ROUTES))]);

async function readJson({ request, response }: Exchange): Promise<unknown> {
  const text = request.method === 'GET' ? '' : await readBody(request, response);
  try {
    return text === '' ? undefined : parseJson(text);
  } catch (error) {
    throw malformed(`The body is not JSON: ${messageOf(error)}`);
  }
}

/** `/services/data/...` */
export async function serveRest(exchange: Exchange): Promise<void> {
  const { hub, sessions, request, response } = exchange;
  const { method = '', url = '' } = request;
  if (/^\/services\/data\/?(\?|$)/.test(url)) return replyJson(response, 200, VERSIONS);
  const context: RestContext = {
    hub,
    caller: await sessions.callerOf(request),
    headers: request.headers,
    publish: ({ name }, events) => streamNamed(hub, name).append(events),
  };
  const { status, body, headers = {} } = await dispatch(context, { method, url, body: await readJson(exchange) });
  for (const [name, value] of Object.entries(headers)) response.setHeader(name, value);
  replyJson(response, status, body);
}
