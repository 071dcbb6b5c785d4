import { isSafeNumber, parse } from 'lossless-json';
import type { BayeuxMessage } from './faye-client.ts';
import type { HttpReply } from './http-client.ts';

/** Why a Bayeux session ended. */
export class SubscriptionError extends Error {
  override readonly name = 'SubscriptionError';

  constructor(
    /**
     * `token` and `replay-id` name what the server would not take. `refused` is any other answer that trying again is
     * unlikely to change, `dropped` a session that the server ended, and `unreachable` no answer or a senseless one.
     */
    readonly code: 'token' | 'replay-id' | 'refused' | 'dropped' | 'unreachable',
    message: string,
  ) {
    super(message);
  }
}

const exactNumber = (text: string): number | string => (isSafeNumber(text) ? Number(text) : text);

/** A number that a double would round comes as text. The slower parser runs only where there may be one. */
function parseExactly(text: string): unknown {
  if (!/[:,[]\s*-?[\d.]{16}/.test(text)) return JSON.parse(text);
  return parse(text, null, { parseNumber: exactNumber, onDuplicateKey: ({ newValue }) => newValue });
}

/** Throws a `SubscriptionError` for anything but Bayeux messages. */
export function readReplies({ status, text }: HttpReply): BayeuxMessage[] {
  let replies: unknown;
  try {
    replies = parseExactly(text);
  } catch {
    // The status tells more than the parser would.
  }
  if (Array.isArray(replies) && replies.every((reply) => reply?.channel || reply?.successful === false)) return replies;
  if (status === 401) throw new SubscriptionError('token', 'The server does not accept the token (status 401).');
  const code = status >= 300 && status < 500 && status !== 408 && status !== 429 ? 'refused' : 'unreachable';
  throw new SubscriptionError(code, `The answer, with status ${status}, is not Bayeux.`);
}

/** What a message means for the session, if it ends it. */
export function failureIn({ channel, successful, error, advice, ext }: BayeuxMessage): SubscriptionError | undefined {
  if (successful === false) {
    // A refused handshake has the same error whatever its cause, or even a wrong one.
    const reason = String(ext?.sfdc?.failureReason ?? error ?? 'no reason');
    return new SubscriptionError(codeOf(reason, channel), `The server answered: ${reason}`);
  }
  const ends = channel === '/meta/disconnect' || (advice?.reconnect ?? 'retry') !== 'retry';
  return ends ? new SubscriptionError('dropped', 'The server ended the session.') : undefined;
}

function codeOf(reason: string, channel: string | undefined): SubscriptionError['code'] {
  if (/^400::The replayId \{.*\} you provided was invalid/.test(reason)) return 'replay-id';
  if (/Unknown client|not completed handshake/.test(reason)) return 'dropped';
  // With no cause given, a handshake is most often denied for its token.
  if (reason.startsWith('401') || (channel === '/meta/handshake' && reason.endsWith('denied'))) return 'token';
  return reason.startsWith('5') ? 'unreachable' : 'refused';
}
