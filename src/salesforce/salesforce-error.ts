import type { Logger } from 'pino';
import { PROBLEM_STATUS, Problem } from '../model/problem.ts';

/** Why one record of a call was not saved. */
interface SaveError {
  readonly statusCode: string;
  readonly message: string;
  readonly fields: readonly string[];
}

export interface SaveResult {
  readonly id?: string;
  readonly success: boolean;
  readonly errors: readonly SaveError[];
}

/** A refusal under one of Salesforce's codes. REST answers it with `status`, and SOAP with a fault. */
export class SalesforceError extends Error {
  constructor(
    readonly status: number,
    readonly errorCode: string,
    message: string,
    readonly fields?: readonly string[],
  ) {
    super(message);
  }
}

const invalidSession = (): SalesforceError =>
  new SalesforceError(401, 'INVALID_SESSION_ID', 'Session expired or invalid');

export const notFound = (): SalesforceError =>
  new SalesforceError(404, 'NOT_FOUND', 'The requested resource does not exist');

export function failedSave({ errorCode, message, fields = [] }: SalesforceError): SaveResult {
  return { success: false, errors: [{ statusCode: errorCode, message, fields }] };
}

/** What is said of a record that was good, in an `allOrNone` call with one that was not. */
export const rolledBack = (): SalesforceError =>
  new SalesforceError(
    400,
    'ALL_OR_NONE_OPERATION_ROLLED_BACK',
    'Record rolled back because not all records were valid and the request was using AllOrNone header',
  );

const CODES: Readonly<Record<number, string>> = {
  403: 'INSUFFICIENT_ACCESS',
  404: 'NOT_FOUND',
  413: 'EXCEEDED_MAX_SIZE_REQUEST',
  415: 'UNSUPPORTED_MEDIA_TYPE',
  429: 'REQUEST_LIMIT_EXCEEDED',
  500: 'UNKNOWN_EXCEPTION',
  503: 'SERVER_UNAVAILABLE',
};

/** Puts any error in Salesforce's terms. Only a bad token gives 401, since jsforce logs in again at each one for ever. */
export function asSalesforceError(error: unknown, logger: Logger): SalesforceError {
  if (error instanceof SalesforceError) return error;
  if (!(error instanceof Problem)) {
    logger.error({ err: error }, 'A request failed.');
    return new SalesforceError(500, 'UNKNOWN_EXCEPTION', "The hub could not answer. The cause is in the hub's log.");
  }
  const status: number = PROBLEM_STATUS[error.code];
  if (status === 401) return invalidSession();
  const code = CODES[status];
  if (code) return new SalesforceError(status, code, error.message);
  return new SalesforceError(
    400,
    error.code === 'malformed-body' ? 'JSON_PARSER_ERROR' : 'INVALID_INPUT',
    error.message,
  );
}
