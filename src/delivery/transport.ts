import type { Milliseconds } from '../model/duration.ts';
import type { Message } from '../model/message.ts';

/**
 * Every way in which a send fails. `refused` is the message's problem and `unreachable` the destination's.
 * `byContent` marks the failures that one message can bring on its whole batch.
 */
export const FAILURES = {
  nack: { kind: 'refused', byContent: true },
  fault: { kind: 'refused', byContent: true },
  'no-acknowledgement': { kind: 'refused', byContent: true },
  'http-error': { kind: 'refused', byContent: true },
  redirect: { kind: 'refused', byContent: false },
  'reply-too-large': { kind: 'refused', byContent: true },
  'invalid-event': { kind: 'refused', byContent: true },
  'hub-error': { kind: 'refused', byContent: true },
  connection: { kind: 'unreachable', byContent: false },
  'connection-lost': { kind: 'unreachable', byContent: true },
  dns: { kind: 'unreachable', byContent: false },
  tls: { kind: 'unreachable', byContent: false },
  timeout: { kind: 'unreachable', byContent: true },
  unauthorized: { kind: 'unreachable', byContent: false },
  'not-found': { kind: 'unreachable', byContent: false },
  busy: { kind: 'unreachable', byContent: false },
  gateway: { kind: 'unreachable', byContent: true },
} as const satisfies Record<string, { kind: 'refused' | 'unreachable'; byContent: boolean }>;

export type FailureCode = keyof typeof FAILURES;

export interface Failure {
  readonly code: FailureCode;
  /** What went wrong and what to fix, in a sentence or two, with no secret in it. */
  readonly reason: string;
  readonly retryAfter?: Milliseconds;
}

/** How a request ended. It was delivered if there is no failure. */
export interface Outcome {
  readonly failure?: Failure;
  readonly status?: number;
  /** The start of the reply to a failed request. */
  readonly reply?: string;
}

export interface Notification {
  readonly id: string;
  readonly message: Message;
  /** Asked just before the first byte is written. If it says no, the request fails unsent. */
  readonly mayStart?: () => boolean;
}

/** Is shown each side of an exchange as text, with no secret in it. */
export type Witness = (side: 'request' | 'reply', text: string) => void;

/** Carries batches to one destination. A destination's failure is an outcome; only the hub's own faults throw. */
export interface Transport {
  send(batch: readonly Notification[], witness?: Witness): Promise<Outcome>;
  /** Ends requests in flight, which then settle with a failure. */
  close(): Promise<void>;
}
