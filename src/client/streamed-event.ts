/** In place of a replay ID: all events that are retained. */
export const OLDEST = -2;
/** In place of a replay ID: only those that come from now on. */
export const NEWEST = -1;

export interface ChangeEventHeader {
  readonly entityName: string;
  readonly recordIds: readonly string[];
  readonly changeType: string;
  readonly changedFields?: readonly string[];
  readonly transactionKey?: string;
  readonly sequenceNumber?: number;
  readonly commitTimestamp?: number;
  readonly [member: string]: unknown;
}

/** The `data` of a platform event or a change event. */
export interface StreamedEvent {
  readonly event?: { readonly replayId?: number; readonly EventUuid?: string; readonly EventApiName?: string };
  readonly payload?: { readonly ChangeEventHeader?: ChangeEventHeader; readonly [field: string]: unknown };
}

export function replayIdOf(data: unknown): number | undefined {
  const replayId = (data as StreamedEvent | undefined)?.event?.replayId;
  return Number.isSafeInteger(replayId) ? replayId : undefined;
}

/** The same each time that an event is read. Replay IDs come last, since they can repeat after an org has moved. */
export function identityOf({ event, payload }: StreamedEvent): string {
  const header = payload?.ChangeEventHeader;
  if (event?.EventUuid) return event.EventUuid;
  if (header?.transactionKey) {
    // A hub's key is its publisher's event ID, which another object or a later day may have too.
    return `${header.transactionKey}.${header.sequenceNumber}.${header.commitTimestamp}.${header.entityName}`;
  }
  return `${event?.replayId}@${header?.commitTimestamp ?? payload?.CreatedDate}`;
}

/** The channel of an object or a platform event. A channel's own name is left as it is. */
export function channelOf(name: string): string {
  if (name.startsWith('/')) return name;
  if (name.endsWith('__e')) return `/event/${name}`;
  return `/data/${name.replace(/__c$/, '__')}ChangeEvent`;
}

/** What REST calls a part of a compound field: `BillingAddress.Street` is `BillingStreet`. */
export function partName(compound: string, part: string): string {
  if (compound.endsWith('__c')) return `${compound.slice(0, -1)}${part}__s`;
  return compound.endsWith('Address') ? compound.slice(0, -'Address'.length) + part : part;
}

export function isCompound(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !('diff' in value);
}

/** An event's fields, with each part of a compound one under its own name. */
export function flatFields({ payload = {} }: StreamedEvent): Record<string, unknown> {
  const fields: Record<string, unknown> = {};
  for (const name in payload) {
    const value = payload[name];
    if (name === 'ChangeEventHeader') continue;
    if (isCompound(value)) for (const part in value) fields[partName(name, part)] = value[part];
    else fields[name] = value;
  }
  return fields;
}
