import type { IncomingHttpHeaders } from 'node:http';

interface Details {
  readonly status?: number;
  /** Salesforce's `errorCode`, or OAuth's `error`. */
  readonly code?: string;
  readonly headers?: IncomingHttpHeaders;
  /** What the network said, for `connection`. */
  readonly cause?: unknown;
}

/** Why a call to an org failed. The message holds no secret or token, and is fit to store and to print. */
export class OrgError extends Error {
  readonly status?: number;
  readonly code?: string;
  readonly headers?: IncomingHttpHeaders;

  constructor(
    /** `login` is a login that was answered and gave no session, and `refused` any other answer but the one wanted. */
    readonly kind: 'connection' | 'timeout' | 'login' | 'refused',
    message: string,
    { status, code, headers, cause }: Details = {},
  ) {
    super(message, { cause });
    Object.assign(this, { status, code });
    // Cookies must stay out of the logs.
    Object.defineProperty(this, 'headers', { value: headers });
  }
}
