import { type OutboundMessageDestination, RECORD_ID } from '../../config/destination.ts';
import { FIELD_TYPES } from '../../model/field-types.ts';
import { escapeXml } from '../../model/xml-text.ts';
import { valueReader } from '../templates.ts';
import type { Notification } from '../transport.ts';
import { inWireOrder, OUTBOUND_NAMESPACE, SOBJECT_NAMESPACE, soapApiUrl, XSD_NAMESPACE } from './contract.ts';

/** What an envelope says about its sender. */
export interface Sender {
  readonly organizationId: string;
  readonly publicUrl: string;
  /** Gives a token that is good by the time that it is given. Absent if the listener may not call back with one. */
  readonly sessionId?: () => Promise<string>;
}

const NIL_ID = '     <sf:Id xsi:nil="true"/>\n';
const NIL_SESSION = '<SessionId xsi:nil="true"/>';
const TAIL = '  </notifications>\n </soapenv:Body>\n</soapenv:Envelope>';

function headOf({ actionId, apiVersion }: OutboundMessageDestination, { organizationId, publicUrl }: Sender): string {
  const callbackUrl = (api: string): string => escapeXml(soapApiUrl(publicUrl, api, apiVersion, organizationId));
  return `<?xml version="1.0" encoding="UTF-8"?>
<soapenv:Envelope xmlns:soapenv="http://schemas.xmlsoap.org/soap/envelope/" xmlns:xsd="${XSD_NAMESPACE}" xmlns:xsi="${XSD_NAMESPACE}-instance">
 <soapenv:Body>
  <notifications xmlns="${OUTBOUND_NAMESPACE}">
   <OrganizationId>${organizationId}</OrganizationId>
   <ActionId>${actionId}</ActionId>
   ${NIL_SESSION}
   <EnterpriseUrl>${callbackUrl('c')}</EnterpriseUrl>
   <PartnerUrl>${callbackUrl('u')}</PartnerUrl>
`;
}

/**
 * Makes a destination's envelopes. Listeners match prefixes, attribute order and spacing as text, so every byte follows
 * Salesforce. All that does not depend on the message is worked out here, once.
 */
export function envelopeWriter(
  destination: OutboundMessageDestination,
  sender: Sender,
): (batch: readonly Notification[], sessionId?: string) => Buffer {
  const head = headOf(destination, sender);
  const openRecord = `</Id>\n    <sObject xsi:type="sf:${destination.channel.name}" xmlns:sf="${SOBJECT_NAMESPACE}">\n`;
  const readId = valueReader(destination.idField ?? RECORD_ID);
  const columns = inWireOrder(destination.fields).map((field) => ({
    read: valueReader(field),
    write: FIELD_TYPES[field.type].xml,
    open: `     <sf:${field.name}>`,
    close: `</sf:${field.name}>\n`,
  }));

  return (batch, sessionId) => {
    const parts = [sessionId ? head.replace(NIL_SESSION, `<SessionId>${sessionId}</SessionId>`) : head];
    for (const notification of batch) {
      const recordId = readId(notification);
      parts.push('   <Notification>\n    <Id>', notification.id, openRecord);
      if (recordId === null) parts.push(NIL_ID);
      else parts.push('     <sf:Id>', FIELD_TYPES.id.xml(recordId), '</sf:Id>\n');
      for (const { read, write, open, close } of columns) {
        const value = read(notification);
        if (value !== null) parts.push(open, write(value), close);
      }
      parts.push('    </sObject>\n   </Notification>\n');
    }
    parts.push(TAIL);
    return Buffer.from(parts.join(''));
  };
}
