import { isPlainObject, shown } from '../../model/values.ts';
import type { Given } from '../records/write.ts';
import { malformed, withinLimit } from '../refusals.ts';
import { SalesforceError } from '../salesforce-error.ts';
import type { RestRequest } from './route.ts';

/** The body of a write to `composite/sobjects`. Its records are unchecked. */
export function collectionIn({ body }: RestRequest): { records: readonly unknown[]; allOrNone: boolean } {
  const { records, allOrNone } = isPlainObject(body) ? body : {};
  if (!Array.isArray(records)) throw malformed('The body must be a JSON object with a list of records.');
  return { records: withinLimit(records), allOrNone: allOrNone === true || allOrNone === 'true' };
}

/** A record's `attributes.type`, which names its object or event type. */
export function typeIn(record: unknown): string | undefined {
  const type = isPlainObject(record) && isPlainObject(record.attributes) && record.attributes.type;
  return typeof type === 'string' ? type : undefined;
}

export function requireType(type: string | undefined): string {
  if (type === undefined) throw new SalesforceError(400, 'INVALID_TYPE', 'A record needs attributes.type.');
  return type;
}

/** A record's or an event's fields, without its `attributes`. */
export function givenIn(input: unknown): Given {
  if (!isPlainObject(input))
    throw malformed(`A record must be a JSON object with its fields, not ${shown(input ?? null)}.`);
  const { attributes: _, ...fields } = input;
  return fields;
}
