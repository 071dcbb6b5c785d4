import { isPlainObject } from '../../model/values.ts';
import type { Org } from '../../org/org.ts';
import type { OrgError } from '../../org/org-error.ts';
import { FailureError } from '../http/error-failure.ts';
import { failureCodeOf, retryAfterOf } from '../http/status-failure.ts';
import type { Failure } from '../transport.ts';

/** What the org says of the records that it undid for another's sake. */
const ROLLED_BACK = 'ALL_OR_NONE_OPERATION_ROLLED_BACK';

export function orgFailure({ kind, message, cause, status = 0, code, headers = {} }: OrgError): Failure {
  if (cause instanceof FailureError) return cause.failure;
  const byStatus = code === 'REQUEST_LIMIT_EXCEEDED' ? 'busy' : failureCodeOf(status);
  const byLogin = status === 429 || status >= 500 ? 'busy' : 'unauthorized';
  const codes = { connection: 'connection', timeout: 'timeout', login: byLogin, refused: byStatus } as const;
  return { code: codes[kind], reason: message, retryAfter: retryAfterOf(headers) };
}

/** Reads the answer to a write of `count` records, which is 200 even when it saved none. */
export function saveFailure(body: unknown, count: number, org: Org): Failure | undefined {
  if (!Array.isArray(body) || body.length !== count || !body.every(isPlainObject)) {
    return { code: 'no-acknowledgement', reason: 'The org did not answer with a result for each record.' };
  }
  if (body.every(({ success }) => success === true)) return undefined;
  const errors = body.flatMap(({ errors }) => errors).filter(isPlainObject);
  const error = errors.find(({ statusCode }) => statusCode !== ROLLED_BACK);
  const words = error
    ? `${error.statusCode}: ${error.message} ${[error.fields ?? []].flat().join(', ')}`
    : 'no reason.';
  return { code: 'nack', reason: `The org refused a record with ${org.excerpt(words.trim())}` };
}
