import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readAcknowledgement } from '../../src/delivery/outbound-message/acknowledgement.ts';

const SOAP_11 = 'http://schemas.xmlsoap.org/soap/envelope/';
const envelope = (body) => `<s:Envelope xmlns:s="${SOAP_11}"><s:Body>${body}</s:Body></s:Envelope>`;
const response = (content) => envelope(`<notificationsResponse>${content}</notificationsResponse>`);
const RUNS = { seed: 20270102, numRuns: 500 };

/** Every way of writing a reply that working listeners are known to use, in any combination. */
const replyWith = (...acks) =>
  fc
    .record({
      start: fc.constantFrom('', '\uFEFF', '\n  ', '\uFEFF\r\n'),
      declaration: fc.constantFrom(
        '',
        '<?xml version="1.0" encoding="UTF-8"?>',
        "<?xml version='1.0' encoding='utf-16'?>",
      ),
      soap: fc.constantFrom('soapenv', 'soap', 'SOAP-ENV', 'S'),
      version: fc.constantFrom(SOAP_11, 'http://www.w3.org/2003/05/soap-envelope'),
      hasHeader: fc.boolean(),
      prefix: fc.constantFrom('', 'out', 'ns1'),
      hasNamespace: fc.boolean(),
      wrapper: fc.constantFrom('notificationsResponse', 'notifications', 'element'),
      gap: fc.constantFrom('', '\n', '\r\n\t'),
      ack: fc.constantFrom(...acks),
    })
    .map(({ start, declaration, soap, version, hasHeader, prefix, hasNamespace, wrapper, gap, ack }) => {
      const p = prefix && `${prefix}:`;
      const xmlns = hasNamespace ? ` xmlns${prefix && `:${prefix}`}="http://soap.sforce.com/2005/09/outbound"` : '';
      const header = hasHeader ? `<${soap}:Header/>` : '';
      const body = [`<${p}${wrapper}${xmlns}>`, `<${p}Ack>`, ack, `</${p}Ack>`, `</${p}${wrapper}>`];
      const open = `<${soap}:Envelope xmlns:${soap}="${version}" xmlns:ns2="urn:unused">`;
      return (
        start +
        [declaration, open, header, `<${soap}:Body>`, ...body, `</${soap}:Body>`, `</${soap}:Envelope>`, ''].join(gap)
      );
    });

test('an acknowledgement is accepted however it is written', () => {
  fc.assert(
    fc.property(replyWith('true', '1', '<![CDATA[true]]>'), (reply) => readAcknowledgement(reply) === undefined),
    RUNS,
  );
});

test('Ack false is a nack however it is written', () => {
  fc.assert(
    fc.property(replyWith('false', '0', '<!-- true -->false'), (reply) => readAcknowledgement(reply).code === 'nack'),
    RUNS,
  );
});

test('an acknowledgement that is cut short is never accepted', () => {
  const cutShort = fc
    .tuple(replyWith('true'), fc.nat())
    .map(([reply, at]) => reply.slice(0, at % reply.trimEnd().length));
  fc.assert(
    fc.property(cutShort, (reply) => readAcknowledgement(reply).code === 'no-acknowledgement'),
    RUNS,
  );
});

test('no text in place of true is accepted, and none makes the reader throw', () => {
  const pieces = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.constantFrom('<', '>', '&', '<Ack>', '</Ack>', 'tru', '<!--'),
  );
  const junk = fc
    .array(pieces)
    .map((parts) => parts.join(''))
    .filter((text) => !/true|1/.test(text));
  fc.assert(
    fc.property(junk, (text) => [text, response(`<Ack>${text}</Ack>`)].every(readAcknowledgement)),
    RUNS,
  );
});

test.each([
  ['', 'is empty'],
  ['OK', 'plain text'],
  ['{"Ack":true}', 'is JSON'],
  ['<!DOCTYPE html><html><body>Log in', 'web page'],
  [`Warning: x is undefined\n${response('<Ack>true</Ack>')}`, 'plain text'],
  [`${response('<Ack>true</Ack>')}Fatal error`, 'not well-formed'],
  ['<notificationsResponse><Ack>true</Ack></notificationsResponse>', 'not with Envelope'],
  [response(''), 'no Ack'],
  [response('<!-- <Ack>true</Ack> -->'), 'no Ack'],
  [envelope('<a/><b><Ack>true</Ack></b>'), 'no Ack'],
  [response('<Notification><sObject><sf:Ack>true</sf:Ack></sObject></Notification>'), 'no Ack'],
  [response('<Ack/>'), 'Ack is empty'],
  [response('<Ack>True</Ack>'), 'lower case'],
  [`<!DOCTYPE e [<!ENTITY yes "true">]>${response('<Ack>&yes;</Ack>')}`, 'undefined entity'],
  ['<a>'.repeat(100_000), 'nested'],
])('reply %# is no acknowledgement, and the reason says why', (reply, reason) => {
  expect(readAcknowledgement(reply)).toEqual({ code: 'no-acknowledgement', reason: expect.stringContaining(reason) });
});

test('one false among several Acks is a nack', () => {
  expect(readAcknowledgement(response('<Ack>true</Ack><Ack>false</Ack>')).code).toBe('nack');
});

test.each([
  envelope('<s:Fault><faultcode>s:Server</faultcode><faultstring>No such\n  account</faultstring></s:Fault>'),
  envelope('<s:Fault><s:Reason><s:Text>No such account</s:Text></s:Reason></s:Fault>'),
  response('<Ack>true</Ack><Fault><faultstring>No such account</faultstring></Fault>'),
])('a Fault at any depth fails with its text: %#', (reply) => {
  expect(readAcknowledgement(reply)).toEqual({ code: 'fault', reason: expect.stringMatching(/: No such account$/) });
});
