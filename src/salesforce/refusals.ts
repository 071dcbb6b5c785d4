import type { Channel } from '../model/channel.ts';
import type { EventError } from '../model/problem.ts';
import { SalesforceError } from './salesforce-error.ts';

// What is wrong in the same way with a platform event and with a record.

export const MAX_COLLECTION = 200;

export const malformed = (message: string): SalesforceError => new SalesforceError(400, 'JSON_PARSER_ERROR', message);

/** Salesforce's error for a fault that an `EventReader` found. */
export function fieldError(channel: Channel, { field, message }: EventError): SalesforceError {
  if (field === undefined) return malformed(message);
  if (message.startsWith(`${channel.name} has no field`)) {
    const detail = `No such column '${field}' on sobject of type ${channel.name}`;
    return new SalesforceError(400, 'INVALID_FIELD', detail);
  }
  if (message === `${field} is required.`) {
    return new SalesforceError(400, 'REQUIRED_FIELD_MISSING', `Required fields are missing: [${field}]`, [field]);
  }
  const code = message.startsWith('The event has ') ? 'STRING_TOO_LONG' : 'INVALID_TYPE_ON_FIELD_IN_RECORD';
  return new SalesforceError(400, code, message, [field]);
}

export function withinLimit<T>(items: readonly T[], limit = MAX_COLLECTION): readonly T[] {
  if (items.length <= limit) return items;
  const message = `record limit reached. cannot submit more than ${limit} records into this call`;
  throw new SalesforceError(400, 'EXCEEDED_ID_LIMIT', message);
}
