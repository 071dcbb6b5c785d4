import { type Request, type Response, Router } from 'express';
import type { Client } from '../config/config.ts';
import { readBody } from '../ingest/read-body.ts';
import { toJson } from '../model/json.ts';
import { messageOf, Problem } from '../model/problem.ts';
import { isPlainObject } from '../model/values.ts';
import { recorded } from '../operations/admin-actions.ts';
import type { Operation } from '../operations/operation.ts';
import { OPERATIONS } from '../operations/table.ts';
import { send, sendStream } from '../runtime/http.ts';
import type { Services } from '../services/services.ts';

async function readJsonObject(request: Request, response: Response): Promise<Record<string, unknown>> {
  const text = await readBody(request, response);
  try {
    const body: unknown = text.trim() === '' ? {} : JSON.parse(text);
    if (isPlainObject(body)) return body;
  } catch (error) {
    throw new Problem('malformed-body', `The body is not JSON: ${messageOf(error)}`);
  }
  throw new Problem('malformed-body', 'The body must be a JSON object.');
}

async function readInput(
  { method, input }: Operation,
  request: Request,
  response: Response,
): Promise<Record<string, unknown>> {
  // A form leaves a filter empty to mean none. An action never takes that for "all".
  const query = Object.entries(request.query).filter(([, value]) => method === 'POST' || value !== '');
  const body = method === 'POST' ? await readJsonObject(request, response) : {};
  const result = input.safeParse({ ...Object.fromEntries(query), ...body, ...request.params });
  if (result.success) return result.data;
  const faults = result.error.issues
    .slice(0, 5)
    .map(({ path, message }) => (path.length > 0 ? `${path.join('.')}: ${message}` : message));
  throw new Problem('invalid-request', `${faults.join('. ')}.`);
}

function requireAccess({ access, method }: Operation, caller: Client): void {
  if (access === 'client' || caller.admin || (caller.readOnly && method === 'GET')) return;
  throw new Problem(
    'forbidden',
    `This needs an admin, and the client ${caller.name} is ${caller.readOnly ? 'read-only' : 'not one'}.`,
  );
}

/** `signedIn` finds the caller of a request that has no bearer token. */
export function operationRoutes(hub: Services, signedIn: (request: Request) => Promise<Client | undefined>): Router {
  const router = Router();
  for (const [name, operation] of Object.entries<Operation>(OPERATIONS)) {
    const path = operation.path.replace(/\{(\w+)\}/g, ':$1');
    router[operation.method === 'GET' ? 'get' : 'post'](path, async (request, response) => {
      const caller = (!request.headers.authorization && (await signedIn(request))) || hub.gate.byBearer(request);
      requireAccess(operation, caller);
      const input = await readInput(operation, request, response);
      const run = (): Promise<unknown> => operation.run(hub, input, caller);
      const who = { client: caller.name, address: hub.gate.addressOf(request) };
      const output = await (operation.method === 'POST' && !operation.reads
        ? recorded(hub, who, name, input, run)
        : run());
      if (!operation.produces) send(response, 200, 'application/json', toJson(output));
      else if (typeof output === 'string') send(response, 200, operation.produces, output);
      else await sendStream(response, operation.produces, output as AsyncIterable<string>);
    });
  }
  return router;
}
