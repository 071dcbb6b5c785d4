/** Every way in which the hub refuses a call, with its HTTP status. The codes are stable. */
export const PROBLEM_STATUS = {
  'malformed-body': 400,
  'invalid-request': 400,
  unauthenticated: 401,
  forbidden: 403,
  'not-found': 404,
  'unknown-channel': 404,
  'unknown-destination': 404,
  'wrong-state': 409,
  'replay-id-expired': 410,
  'too-large': 413,
  'unsupported-media-type': 415,
  'invalid-events': 422,
  'invalid-config': 422,
  'too-many-guesses': 429,
  internal: 500,
  unavailable: 503,
  'log-mismatch': 503,
} as const;

export type ProblemCode = keyof typeof PROBLEM_STATUS;

/** One fault in one event of a request. */
export interface EventError {
  readonly index: number;
  readonly field?: string;
  readonly message: string;
}

/** A refusal whose message is fit to show to the caller: what was wrong, where, and what to do. */
export class Problem extends Error {
  readonly errors?: readonly EventError[];

  constructor(
    readonly code: ProblemCode,
    message: string,
    options: { errors?: readonly EventError[]; cause?: unknown } = {},
  ) {
    super(message, options);
    this.errors = options.errors;
  }
}

export function messageOf(error: unknown): string {
  // A connection that tried several addresses fails with an AggregateError that has no message of its own.
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}
