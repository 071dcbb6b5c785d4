import { SECOND } from '../../model/duration.ts';
import { isPlainObject } from '../../model/values.ts';

export const MAX_BODY_BYTES = 32_768;
export const POLL_TIMEOUT = 110 * SECOND;
export const NEW_EVENTS = -1;
export const ALL_EVENTS = -2;

/** A client's message, without what is of the wrong type. */
export interface BayeuxMessage {
  readonly channel: string;
  /** Echoed with its JSON type, by which faye matches replies. */
  readonly id?: string | number;
  readonly clientId?: string;
  readonly subscription?: string;
  readonly connectionTypes: readonly string[];
  /** The longest that the client wants a connect to be held. */
  readonly timeout?: number;
  /** The replay extension's map. */
  readonly replay?: Readonly<Record<string, unknown>>;
}

export type BayeuxReply = Readonly<Record<string, unknown>>;

interface Advice {
  readonly reconnect: 'retry' | 'handshake' | 'none';
  readonly interval: number;
  readonly timeout?: number;
}

export const KEEP_POLLING: Advice = { reconnect: 'retry', interval: 0, timeout: POLL_TIMEOUT };
export const STOP: Advice = { reconnect: 'none', interval: 0 };
export const START_AGAIN: Advice = { reconnect: 'handshake', interval: 0 };

/** Its message is the wire's `code::text`. Clients compare these, so they are Salesforce's to the letter. */
export class BayeuxError extends Error {
  constructor(
    message: string,
    readonly advice?: Advice,
  ) {
    super(message);
  }
}

export const unknownClient = (interval = 0): BayeuxError =>
  new BayeuxError('403::Unknown client', { reconnect: 'handshake', interval });

export const restrictedChannel = (advice?: Advice): BayeuxError => new BayeuxError('403::Restricted channel', advice);

export function invalidReplayId(id: unknown, advice?: Advice): BayeuxError {
  const fix = 'Please provide a valid ID, -2 to replay all events, or -1 to replay only new events.';
  return new BayeuxError(`400::The replayId {${plain(id)}} you provided was invalid.  ${fix}`, advice);
}

const plain = (value: unknown): string => (typeof value === 'object' && value !== null ? 'object' : String(value));
const text = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);

function readMessage(input: unknown): BayeuxMessage {
  if (!isPlainObject(input) || typeof input.channel !== 'string') {
    throw new BayeuxError('400::Channel name not specified');
  }
  const { channel, id, clientId, subscription, supportedConnectionTypes: offered, connectionType, advice, ext } = input;
  const timeout = isPlainObject(advice) ? advice.timeout : undefined;
  return {
    channel,
    id: typeof id === 'number' ? id : text(id),
    clientId: text(clientId),
    subscription: text(subscription),
    connectionTypes: [offered, connectionType].flat().filter((type) => typeof type === 'string'),
    timeout: typeof timeout === 'number' && timeout >= 0 ? timeout : undefined,
    replay: isPlainObject(ext) && isPlainObject(ext.replay) ? ext.replay : undefined,
  };
}

/** Gives at least one message, or throws a `BayeuxError`. */
export function parseMessages(body: string): BayeuxMessage[] {
  let parsed: unknown;
  try {
    parsed = JSON.parse(body);
  } catch {
    throw new BayeuxError('400::The body is not JSON');
  }
  const messages = (Array.isArray(parsed) ? parsed : [parsed]).map(readMessage);
  if (messages.length === 0) throw new BayeuxError('400::The body has no message');
  return messages;
}

/** Where a subscription starts: after a replay ID, or at `NEW_EVENTS` or `ALL_EVENTS`. Throws a `BayeuxError`. */
export function replayIdFor({ replay }: BayeuxMessage, channel: string): number {
  if (!replay) return NEW_EVENTS;
  if (!Object.hasOwn(replay, channel)) {
    const map = Object.entries(replay).map(([name, id]) => `${name}=${plain(id)}`);
    throw new BayeuxError(
      `400::The replayId for channel {${channel}} wasn't found using the provided replay ID map {{${map.join(', ')}}}. ` +
        'Ensure that the channel name you provided in the replay map is valid and matches the channel name used for subscribing.',
    );
  }
  const given = replay[channel] ?? NEW_EVENTS;
  // An ID that was kept in a file or in the environment often comes back as text.
  const id = typeof given === 'string' && /^-?\d+$/.test(given) ? Number(given) : given;
  if (typeof id === 'number' && Number.isSafeInteger(id) && id >= ALL_EVENTS) return id;
  throw invalidReplayId(given);
}

export function checkConnectionType({ connectionTypes: types }: BayeuxMessage): void {
  if (types.length === 0 || types.includes('long-polling')) return;
  throw new BayeuxError(`400::Invalid connection type {${types.join(', ')}}`, STOP);
}

export function success({ channel, id, clientId, subscription }: BayeuxMessage, more?: BayeuxReply): BayeuxReply {
  return { channel, id, clientId, subscription, successful: true, ...more };
}

/** Camel reads `subscription`, a connect's advice and a handshake's `failureReason` without checking that they are there. */
export function failure({ channel, id, subscription }: BayeuxMessage, { message, advice }: BayeuxError): BayeuxReply {
  const reply = { channel, id, subscription, successful: false, error: message, advice };
  const ext = { sfdc: { failureReason: message } };
  if (channel !== '/meta/handshake') return message.startsWith('503') ? { ...reply, ext } : reply;
  const next = advice?.reconnect === 'retry' ? { ...advice, reconnect: 'handshake' } : advice;
  return { ...reply, error: message.startsWith('400') ? message : '403::Handshake denied', advice: next, ext };
}
