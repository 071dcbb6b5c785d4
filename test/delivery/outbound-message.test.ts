import { expect, onTestFinished, test } from 'vitest';
import { CHANGE_TYPE, REPLAY_ID } from '../../src/config/destination.ts';
import { envelopeWriter } from '../../src/delivery/outbound-message/envelope.ts';
import { outboundMessageTransport } from '../../src/delivery/outbound-message/transport.ts';
import { wsdlFor } from '../../src/delivery/outbound-message/wsdl.ts';
import { scriptedServer } from '../support/http-server.ts';
import { AWKWARD_VALUES, destinationWith, notification, SENDER, soapListener } from '../support/outbound-messages.ts';

const reply = (body) => `<Envelope><Body>${body}</Body></Envelope>`;
const ack = (value) => reply(`<notificationsResponse><Ack>${value}</Ack></notificationsResponse>`);
const FAULT = reply('<Fault><faultstring>No such account</faultstring></Fault>');

function transportTo(url) {
  const transport = outboundMessageTransport(destinationWith({ url }), SENDER);
  onTestFinished(() => transport.close());
  return transport;
}

function recordElements(settings, entry) {
  return envelopeWriter(
    destinationWith(settings),
    SENDER,
  )([entry])
    .toString()
    .match(/<sf:.*/g);
}

test('the request has the bytes and headers of an outbound message', async () => {
  const { url, requests } = await scriptedServer((response) => response.end(ack(true)));
  const values = {
    Name: 'Fish & <chips>',
    Amount: 120000,
    Serial__c: 2020,
    IsWon: false,
    CloseDate: null,
    SignedAt__c: '2027-01-31T10:30+01',
  };
  expect(await transportTo(url).send([notification(1, values)])).toEqual({ status: 200 });

  expect(requests[0].body).toBe(`<?xml version="1.0" encoding="UTF-8"?>
<soapenv:Envelope xmlns:soapenv="http://schemas.xmlsoap.org/soap/envelope/" xmlns:xsd="http://www.w3.org/2001/XMLSchema" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
 <soapenv:Body>
  <notifications xmlns="http://soap.sforce.com/2005/09/outbound">
   <OrganizationId>00D000000000001EAA</OrganizationId>
   <ActionId>04k5w000000TSwMAAW</ActionId>
   <SessionId xsi:nil="true"/>
   <EnterpriseUrl>https://hub.example.com/services/Soap/c/66.0/00D000000000001</EnterpriseUrl>
   <PartnerUrl>https://hub.example.com/services/Soap/u/66.0/00D000000000001</PartnerUrl>
   <Notification>
    <Id>04lTests0000001IAA</Id>
    <sObject xsi:type="sf:Opportunity" xmlns:sf="urn:sobject.enterprise.soap.sforce.com">
     <sf:Id>r1</sf:Id>
     <sf:Amount>120000.0</sf:Amount>
     <sf:IsWon>false</sf:IsWon>
     <sf:Name>Fish &amp; &lt;chips&gt;</sf:Name>
     <sf:Serial__c>2020</sf:Serial__c>
     <sf:SignedAt__c>2027-01-31T09:30:00.000Z</sf:SignedAt__c>
    </sObject>
   </Notification>
  </notifications>
 </soapenv:Body>
</soapenv:Envelope>`);
  expect(requests[0].headers).toMatchObject({
    'content-type': 'text/xml; charset=utf-8',
    'content-length': String(requests[0].body.length),
    'accept-encoding': 'gzip',
    soapaction: '""',
  });
});

test('fields are in code-point order', () => {
  const names = ['AccountId', 'Account_Source__c', 'GHIN__c', 'Gender__c', 'acme__Size__c'];
  const types = Object.fromEntries(names.toReversed().map((name) => [name, 'text']));
  expect(recordElements({ types }, notification(1, types)).slice(1)).toEqual(
    names.map((name) => `<sf:${name}>text</sf:${name}>`),
  );
});

test("ReplayId and ChangeType come from the message, but a record's own fields of those names do not", () => {
  const entry = notification(7, { ChangeType: 'mine' }, { change: 'DELETE' });
  expect(recordElements({ types: {}, extraFields: [REPLAY_ID, CHANGE_TYPE] }, entry).slice(1)).toEqual([
    '<sf:ChangeType>DELETE</sf:ChangeType>',
    '<sf:ReplayId>7</sf:ReplayId>',
  ]);
  expect(recordElements({ types: { ChangeType: 'text' } }, entry)[1]).toBe('<sf:ChangeType>mine</sf:ChangeType>');
});

test("Id is the record's ID, a platform event's own ID, or the value of idField", () => {
  expect(recordElements({}, notification(1, {}, { record: 'a<b' }))).toEqual(['<sf:Id>a&lt;b</sf:Id>']);
  expect(recordElements({}, notification(1, {}, { id: 'e1' }))).toEqual(['<sf:Id>e1</sf:Id>']);
  expect(recordElements({ idField: 'AccountId' }, notification(1, { AccountId: 'a1' }))[0]).toBe('<sf:Id>a1</sf:Id>');
  expect(recordElements({ idField: 'AccountId' }, notification(1, {}))).toEqual(['<sf:Id xsi:nil="true"/>']);
});

test('a listener that the soap package builds from the WSDL receives exact values', async () => {
  const listener = await soapListener();
  await listener.serve(wsdlFor(destinationWith({ url: listener.url })));
  const batch = AWKWARD_VALUES.map((values, index) => notification(index, values));

  expect(await transportTo(listener.url).send(batch)).toEqual({ status: 200 });
  expect(listener.records()).toEqual(AWKWARD_VALUES.map((values, index) => ({ Id: `r${index}`, ...values })));
  expect(listener.requests[0].Notification.map(({ Id }) => Id)).toEqual(batch.map(({ id }) => id));
});

test("the WSDL has the listener's address without its secrets", () => {
  const wsdl = wsdlFor(destinationWith({ url: 'https://ann:hunter2@erp.example.com/a&b?key=hunter2' }));
  expect(wsdl).toContain('<soap:address location="https://erp.example.com/a&amp;b"/>');
  expect(wsdl).not.toContain('hunter2');
});

test.each([
  [201, undefined, ack(true)],
  [200, 'nack', ack(false)],
  [200, 'no-acknowledgement', 'OK'],
  [200, 'fault', FAULT],
  [500, 'fault', FAULT],
  [500, 'http-error', ack(true)],
  [500, 'http-error', 'Oops'],
  [503, 'busy', FAULT],
])('after an acknowledgement, status %i can still give the failure %s', async (status, code, body) => {
  const { url } = await scriptedServer((response, _, count) =>
    count === 1 ? response.end(ack(true)) : response.writeHead(status).end(body),
  );
  const transport = transportTo(url);
  await transport.send([notification(1, {})]);
  for (const seq of [2, 3]) {
    const outcome = await transport.send([notification(seq, {})]);
    expect([outcome.status, outcome.failure?.code, outcome.reply]).toEqual([status, code, code && body]);
  }
});
