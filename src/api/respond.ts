import { type OutgoingHttpHeaders, type ServerResponse, STATUS_CODES } from 'node:http';
import { pipeline } from 'node:stream/promises';
import type { Logger } from 'pino';
import { PROBLEM_STATUS, Problem } from '../model/problem.ts';

function headersFor(type: string): OutgoingHttpHeaders {
  return { 'content-type': `${type}; charset=utf-8`, 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' };
}

export function send(response: ServerResponse, status: number, type: string, body: string): void {
  const headers = headersFor(type);
  headers['content-length'] = Buffer.byteLength(body);
  response.writeHead(status, headers).end(body);
}

/** A fault on the way cuts the connection, so that no caller takes a part for the whole. */
export async function sendStream(response: ServerResponse, type: string, pieces: AsyncIterable<string>): Promise<void> {
  await pipeline(pieces, response.writeHead(200, headersFor(type))).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ERR_STREAM_PREMATURE_CLOSE') throw error;
  });
}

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
