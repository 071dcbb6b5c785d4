import { RawJson } from '../../model/json.ts';
import { isPlainObject } from '../../model/values.ts';
import { idByKey, retrieve, selectionOf } from '../records/retrieve.ts';
import { malformed } from '../refusals.ts';
import { notFound } from '../salesforce-error.ts';
import { malformedQuery, unsupported } from '../soql/parse.ts';
import { query, queryMore } from '../soql/query.ts';
import { pageJson, recordJson } from './record-json.ts';
import { channelOf, type RestReply, type RestRequest, type RestRoute } from './route.ts';

export const listIn = ({ query }: RestRequest, name: string): string[] => query.get(name)?.split(',') ?? [];

async function readOne(request: RestRequest): Promise<RestReply> {
  const { field = 'Id', value = '' } = request.params;
  const channel = channelOf(request);
  const selection = selectionOf(request, channel, listIn(request, 'fields'));
  const id = await idByKey(request, channel, field, value);
  const [row] = id === undefined ? [] : await retrieve(request, selection, [id]);
  if (!row) throw notFound();
  return { status: 200, body: new RawJson(recordJson(request.version, selection, row)) };
}

async function readMany(request: RestRequest, ids: unknown, fields: unknown = []): Promise<RestReply> {
  if (!Array.isArray(ids) || !Array.isArray(fields) || !fields.every((name) => typeof name === 'string')) {
    throw malformed('The body must be a JSON object with a list of ids and a list of fields.');
  }
  const selection = selectionOf(request, channelOf(request), fields);
  const rows = await retrieve(request, selection, ids);
  return { status: 200, body: rows.map((row) => new RawJson(recordJson(request.version, selection, row))) };
}

async function runQuery(request: RestRequest, run: typeof query, text: string | null | undefined): Promise<RestReply> {
  if (!text) throw malformedQuery('A query string has to be specified, in the parameter q.');
  const batchSize = /batchSize=\s*(\d+)/i.exec(String(request.headers['sforce-query-options']))?.[1];
  const { page, warning } = await run(request, text, batchSize);
  return {
    status: 200,
    body: new RawJson(pageJson(request.version, page)),
    headers: warning ? { Warning: warning } : {},
  };
}

function refuseQueryAll(): never {
  throw unsupported('queryAll, or any way to deleted records');
}

export const READ_ROUTES: readonly RestRoute[] = [
  { method: 'GET', path: 'sobjects/{object}/{value}', handle: readOne },
  { method: 'GET', path: 'sobjects/{object}/{field}/{value}', handle: readOne },
  {
    method: 'GET',
    path: 'composite/sobjects/{object}',
    handle: (request) => readMany(request, listIn(request, 'ids'), listIn(request, 'fields')),
  },
  {
    method: 'POST',
    path: 'composite/sobjects/{object}',
    handle(request) {
      const { ids, fields } = isPlainObject(request.body) ? request.body : {};
      return readMany(request, ids, fields);
    },
  },
  { method: 'GET', path: 'query', handle: (request) => runQuery(request, query, request.query.get('q')) },
  { method: 'GET', path: 'query/{locator}', handle: (request) => runQuery(request, queryMore, request.params.locator) },
  { method: 'GET', path: 'queryAll', handle: refuseQueryAll },
];
