import { type ServerResponse, STATUS_CODES } from 'node:http';
import type { Logger } from 'pino';
import { PROBLEM_STATUS, Problem } from '../model/problem.ts';
import { send } from '../runtime/http.ts';

function asProblem(error: unknown, logger: Logger): Problem {
  if (error instanceof Problem) return error;
  if (error instanceof URIError) return new Problem('invalid-request', 'The path has a % that is not an escape.');
  logger.error({ err: error }, 'A request failed.');
  return new Problem('internal', "The hub could not answer. The cause is in the hub's log.");
}

export function sendProblem(response: ServerResponse, error: unknown, logger: Logger): void {
  const { code, message: detail, errors } = asProblem(error, logger);
  const status = PROBLEM_STATUS[code];
  if (response.headersSent) return void response.destroy();
  if (status === 401) response.setHeader('www-authenticate', 'Bearer');
  if (status === 429 || status === 503) response.setHeader('retry-after', status === 429 ? '3' : '1');
  send(
    response,
    status,
    'application/problem+json',
    JSON.stringify({ title: STATUS_CODES[status], status, code, detail, errors }),
  );
}
