import type { IncomingHttpHeaders } from 'node:http';
import { gunzipSync } from 'node:zlib';
import { formatDuration, type Milliseconds } from '../../model/duration.ts';
import type { Failure } from '../transport.ts';
import type { Exchange } from './connection.ts';
import type { Endpoint } from './endpoint.ts';
import { errorFailure } from './error-failure.ts';

const BAD_GZIP: Failure = {
  code: 'no-acknowledgement',
  reason: 'The reply is labelled gzip but cannot be unpacked. Correct its Content-Encoding.',
};

/** What came back, as far as it did. */
export interface Reply {
  readonly status?: number;
  readonly headers: IncomingHttpHeaders;
  readonly text: string;
  /** Why there is no whole reply. */
  readonly broken?: Failure;
}

function tooLarge(limit: number): Failure {
  const size = limit % 1024 ** 2 === 0 ? `${limit / 1024 ** 2} MB` : `${limit / 1024} KB`;
  return {
    code: 'reply-too-large',
    reason: `The reply is larger than ${size}. Have the listener answer briefly, or raise the destination's maxReplySize.`,
  };
}

function timedOut({ sentOn }: Exchange, { host }: Endpoint, timeout: Milliseconds): Failure {
  const limit = formatDuration(timeout);
  return sentOn
    ? {
        code: 'timeout',
        reason: `${host} did not answer within ${limit}. Have the listener acknowledge before it does slow work, or raise the destination's timeout.`,
      }
    : {
        code: 'connection',
        reason: `${host} did not take the connection within ${limit}. Check that it is up and that no firewall is in the way.`,
      };
}

function unpack({ chunks, headers }: Exchange, limit: number): Pick<Reply, 'text' | 'broken'> {
  const body = Buffer.concat(chunks);
  if (body.length === 0 || !/^(x-)?gzip$/i.test(String(headers['content-encoding']))) return { text: body.toString() };
  try {
    return { text: gunzipSync(body, { maxOutputLength: limit }).toString() };
  } catch (error) {
    return { text: '', broken: error instanceof RangeError ? tooLarge(limit) : BAD_GZIP };
  }
}

export function replyOf(exchange: Exchange, endpoint: Endpoint, timeout: Milliseconds, limit: number): Reply {
  const { status, headers, cut, sentOn } = exchange;
  const reply = { status, headers, ...unpack(exchange, limit) };
  if (cut === undefined) return reply;
  if (cut === 'too-large') return { ...reply, broken: tooLarge(limit) };
  if (cut === 'timeout') return { ...reply, broken: timedOut(exchange, endpoint, timeout) };
  return { ...reply, broken: errorFailure(cut, endpoint, sentOn) };
}
