import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';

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
