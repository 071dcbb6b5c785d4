import type { IncomingMessage, ServerResponse } from 'node:http';
import express from 'express';
import { MAX_REQUEST_BYTES } from '../ingest/request-body.ts';
import { Problem } from '../model/problem.ts';

const readRaw = express.raw({ type: () => true, limit: MAX_REQUEST_BYTES });
// A lenient decoder would put U+FFFD in place of what it cannot read, and so change a value.
const utf8 = new TextDecoder('utf-8', { fatal: true });

const tooLarge = (): Problem =>
  new Problem('too-large', `The body is over the limit of ${MAX_REQUEST_BYTES} bytes (10 MB). Send less at a time.`);

function refusal({ status, message }: { status?: number; message: string }): Problem {
  if (status === 413) return tooLarge();
  return new Problem(
    status === 415 ? 'unsupported-media-type' : 'malformed-body',
    `The body could not be read: ${message}`,
  );
}

/** The request's body as text, whatever its type. */
export async function readBody(
  request: IncomingMessage & { body?: Buffer },
  response: ServerResponse,
): Promise<string> {
  if (Number(request.headers['content-length']) > MAX_REQUEST_BYTES) throw tooLarge();
  await new Promise<void>((resolve, reject) => {
    readRaw(request, response, (error) => (error ? reject(refusal(error)) : resolve()));
  });
  try {
    return utf8.decode(request.body);
  } catch {
    throw new Problem('malformed-body', 'The body is not UTF-8. Encode it as UTF-8 and send it again.');
  }
}
