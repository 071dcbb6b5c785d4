import type { OutboundMessageDestination } from '../../config/destination.ts';
import type { Field } from '../../model/channel.ts';

export const OUTBOUND_NAMESPACE = 'http://soap.sforce.com/2005/09/outbound';
export const SOBJECT_NAMESPACE = 'urn:sobject.enterprise.soap.sforce.com';
export const ENTERPRISE_NAMESPACE = 'urn:enterprise.soap.sforce.com';
export const XSD_NAMESPACE = 'http://www.w3.org/2001/XMLSchema';

/** Where a hub at `base` serves the partner (`u`) or the enterprise (`c`) SOAP API. */
export function soapApiUrl(base: string, api: string, version: string, organizationId: string): string {
  return `${base.replace(/\/+$/, '')}/services/Soap/${api}/${version}/${organizationId.slice(0, 15)}`;
}

/** Salesforce orders fields by code point, and a listener that validates depends on it. */
export function inWireOrder(fields: readonly Field[]): Field[] {
  return fields.toSorted((a, b) => (a.name < b.name ? -1 : 1));
}

/** Whether the `Id` of each record is known to be a Salesforce ID of 18 characters. */
export function sendsSalesforceIds({ channel, idField }: OutboundMessageDestination): boolean {
  return channel.idStyle === 'salesforce' && !idField;
}
