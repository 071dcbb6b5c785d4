import { XSD_NAMESPACE } from '../../delivery/outbound-message/contract.ts';
import { readBody } from '../../ingest/read-body.ts';
import { shown } from '../../model/values.ts';
import { childNamed } from '../../model/xml-tree.ts';
import { type Exchange, reply } from '../exchange.ts';
import { soapLogin } from '../login/soap-login.ts';
import { asSalesforceError, notFound, SalesforceError } from '../salesforce-error.ts';
import type { SoapRequest } from './call.ts';
import { RECORD_CALLS } from './calls.ts';
import { elements, parseXml, xmlSafe } from './xml.ts';

const PATH = /^\/services\/Soap\/([uc])\/(\d+(?:\.\d+)?)(?:[/?]|$)/;
const CALLS = new Map(Object.entries(RECORD_CALLS));

/** The element that describes a fault, by which generated clients choose an exception. */
const FAULT_TYPES: Readonly<Record<string, string>> = {
  INVALID_LOGIN: 'LoginFault',
  INVALID_TYPE: 'InvalidSObjectFault',
  INVALID_FIELD: 'InvalidFieldFault',
  MALFORMED_ID: 'InvalidIdFault',
  MALFORMED_QUERY: 'MalformedQueryFault',
  INVALID_QUERY_LOCATOR: 'InvalidQueryLocatorFault',
};

function envelope(namespaces: string, body: string): string {
  const common = `xmlns:soapenv="http://schemas.xmlsoap.org/soap/envelope/" xmlns:xsd="${XSD_NAMESPACE}" xmlns:xsi="${XSD_NAMESPACE}-instance"`;
  return `<?xml version="1.0" encoding="UTF-8"?><soapenv:Envelope ${common} ${namespaces}><soapenv:Body>${body}</soapenv:Body></soapenv:Envelope>`;
}

function fault(api: SoapRequest['api'], { errorCode, message }: SalesforceError): string {
  const type = `sf:${FAULT_TYPES[errorCode] ?? 'UnexpectedErrorFault'}`;
  const text = xmlSafe(message);
  const summary = elements({ faultcode: `sf:${errorCode}`, faultstring: `${errorCode}: ${text}` });
  const detail = elements({ 'sf:exceptionCode': errorCode, 'sf:exceptionMessage': text });
  return envelope(
    `xmlns:sf="urn:fault.${api}.soap.sforce.com"`,
    `<soapenv:Fault>${summary}<detail><${type} xsi:type="${type}">${detail}</${type}></detail></soapenv:Fault>`,
  );
}

/** `/services/Soap/u/{version}` is the partner API, and `/services/Soap/c/{version}` the enterprise one. */
export async function serveSoap(exchange: Exchange): Promise<void> {
  const { hub, sessions, request, response } = exchange;
  const [, letter, version] = PATH.exec(request.url ?? '') ?? [];
  if (!letter || !version) throw notFound();
  const api = letter === 'u' ? 'partner' : 'enterprise';
  try {
    if (request.method !== 'POST') throw new SalesforceError(405, 'METHOD_NOT_ALLOWED', 'A SOAP call is a POST.');
    const root = parseXml(await readBody(request, response));
    const call = root.name === 'Envelope' && childNamed(root, 'Body')?.children[0];
    if (!call)
      throw new SalesforceError(400, 'INVALID_XML', 'The request is not a SOAP Envelope with a call in its Body.');

    const callInSession = async (): Promise<string> => {
      const header = childNamed(root, 'Header');
      const caller = await sessions.callerOf(
        request,
        childNamed(childNamed(header, 'SessionHeader'), 'sessionId')?.text.trim(),
      );
      const run = CALLS.get(call.name);
      if (run) return run({ hub, caller, api, version, header, call, setHeader: response.setHeader.bind(response) });
      const served = ['login', ...CALLS.keys()].join(', ');
      throw new SalesforceError(
        400,
        'INVALID_OPERATION',
        `There is no call ${shown(call.name)}. The hub has ${served}.`,
      );
    };
    const result = await (call.name === 'login' ? soapLogin(exchange, call, letter, version) : callInSession());
    const namespaces = `xmlns="urn:${api}.soap.sforce.com" xmlns:sf="urn:sobject.${api}.soap.sforce.com"`;
    reply(response, 200, 'text/xml', envelope(namespaces, `<${call.name}Response>${result}</${call.name}Response>`));
  } catch (error) {
    // SOAP 1.1 has one status for every fault, and its clients read no other's body.
    reply(response, 500, 'text/xml', fault(api, asSalesforceError(error, hub.logger)));
  }
}
