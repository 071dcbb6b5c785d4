import type { Channel } from '../../model/channel.ts';
import type { Services } from '../../operations/services.ts';
import { type Caller, hasRight } from '../caller.ts';
import type { Access, Relationships } from '../describe.ts';
import type { NewRecord, RestRequest, RestRoute } from '../rest/route.ts';
import { failedSave, SalesforceError, type SaveResult } from '../salesforce-error.ts';

/** Every REST call on an object but describe and `POST composite/sobjects`. */
export const RECORD_ROUTES: readonly RestRoute[] = [];

/** Creates the records of objects in a `POST composite/sobjects`, and gives a result for each, in order. */
export async function createRecords(
  _request: RestRequest,
  records: readonly NewRecord[],
  _allOrNone: boolean,
): Promise<SaveResult[]> {
  return records.map(({ channel }) =>
    failedSave(new SalesforceError(400, 'INVALID_TYPE', `Records of ${channel.name} cannot be created here.`)),
  );
}

/** What the caller may do with an object's records. Describe shows only the objects to which it has some access. */
export function objectAccess(_hub: Services, caller: Caller, { name }: Channel): Access {
  return { read: hasRight(caller, 'subscribe', name), write: hasRight(caller, 'publish', name) };
}

/** The names by which SOQL reaches an object's parents and children, for describe. */
export function relationshipsOf(_request: RestRequest, _channel: Channel): Relationships | undefined {
  return undefined;
}
