import { createClientAsync, type IHttpClient } from 'soap';
import type { SoapCall } from '../../config/soap-call.ts';
import { escapeXml } from '../../model/xml-text.ts';
import { sequence, type Writer } from '../templates.ts';
import { elementWriter } from './elements.ts';

interface Frame {
  /** Up to and with the Envelope's start tag. */
  readonly start: string;
  readonly headers: Record<string, string>;
}

const NO_SCHEMA = '<schema xmlns="http://www.w3.org/2001/XMLSchema"/>';

/** Has the `soap` client make one call, which goes nowhere, for the operation's envelope and HTTP headers. */
async function frameOf({ wsdl, service, port, operation, action, version }: SoapCall): Promise<Frame> {
  let frame: Frame | undefined;
  const request = (
    _: string,
    xml: string | null,
    done: (...reply: unknown[]) => void,
    headers: Frame['headers'],
  ): void => {
    // With no XML, it wants an import from the web, which the mapping is known not to need.
    if (xml === null) done(null, { status: 200 }, NO_SCHEMA);
    else frame = { start: xml.slice(0, xml.indexOf('<soap:Body')), headers };
  };
  const httpClient = { request } as unknown as IHttpClient;
  const client = await createClientAsync(wsdl, {
    disableCache: true,
    forceSoap12Headers: version === '1.2',
    httpClient,
  });
  // The client keeps one action for an operation, though each port may have its own.
  client.setSOAPAction(action);
  client[service][port][operation]({}, () => {});
  return frame as Frame;
}

export async function envelopeWriter(call: SoapCall): Promise<{ headers: Frame['headers']; write: Writer }> {
  const { start, headers } = await frameOf(call);
  const encoding = call.encodingStyle ? ` soap:encodingStyle="${escapeXml(call.encodingStyle)}"` : '';
  const header = call.header.map((element) => elementWriter(element));
  const write = sequence([
    start,
    ...(header.length > 0 ? ['<soap:Header>', ...header, '</soap:Header>'] : []),
    '<soap:Body>',
    ...call.body.map((element) => elementWriter(element, '', encoding)),
    '</soap:Body></soap:Envelope>',
  ]);
  return { headers, write };
}
