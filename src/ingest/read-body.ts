import type { IncomingMessage, ServerResponse } from 'node:http';
import express from 'express';
import { Problem } from '../model/problem.ts';
import { MAX_REQUEST_BYTES } from './request-body.ts';

// A lenient decoder would put U+FFFD in place of what it cannot read, and so change a value.
const utf8 = new TextDecoder('utf-8', { fatal: true });

type BodyReader = (request: IncomingMessage & { body?: Buffer }, response: ServerResponse) => Promise<string>;

/** Reads a request's body as text, whatever its type, and refuses one over `limit` bytes as early as it can. */
export function bodyReader(limit: number): BodyReader {
  const readRaw = express.raw({ type: () => true, limit });
  const size = limit < 2 ** 20 ? `${limit / 2 ** 10} KB` : `${limit / 2 ** 20} MB`;
  const tooLarge = (): Problem =>
    new Problem('too-large', `The body is over the limit of ${limit} bytes (${size}). Send less at a time.`);
  const refusal = ({ status, message }: { status?: number; message: string }): Problem =>
    status === 413
      ? tooLarge()
      : new Problem(
          status === 415 ? 'unsupported-media-type' : 'malformed-body',
          `The body could not be read: ${message}`,
        );

  return async (request, response) => {
    if (Number(request.headers['content-length']) > limit) throw tooLarge();
    await new Promise<void>((resolve, reject) => {
      readRaw(request, response, (error) => (error ? reject(refusal(error)) : resolve()));
    });
    try {
      return utf8.decode(request.body);
    } catch {
      throw new Problem('malformed-body', 'The body is not UTF-8. Encode it as UTF-8 and send it again.');
    }
  };
}

export const readBody = bodyReader(MAX_REQUEST_BYTES);
