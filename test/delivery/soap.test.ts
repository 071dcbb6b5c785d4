import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import soap from 'soap';
import { describe, expect, test } from 'vitest';
import { wsdlFor } from '../../src/delivery/outbound-message/wsdl.ts';
import { descendantNamed, namespaceOf, parseXmlTree } from '../../src/model/xml-tree.ts';
import { scratchFolder } from '../support/configs.ts';
import { configWith, transportWith } from '../support/destinations.ts';
import { listenForTest, scriptedServer } from '../support/http-server.ts';
import { AWKWARD_VALUES, destinationWith, notification, soapListener } from '../support/outbound-messages.ts';
import { envelope, placed, placeOrder, wsdlFile } from '../support/soap-orders.ts';

const NOTE = { operation: 'Note', input: '{{Name}}', soapHeaders: { Tenant: 'tenant-key' } };
const FAULT_11 = envelope('<s:Fault><faultcode>s:Client</faultcode><faultstring>No stock</faultstring></s:Fault>');
const FAULT_12 = envelope('<s:Fault><s:Reason><s:Text xml:lang="en">No stock</s:Text></s:Reason></s:Fault>');

async function service(settings = {}, order = {}, [status, reply] = [200, placed()]) {
  const { url, requests } = await scriptedServer((response) => response.writeHead(status).end(reply));
  const find = (name) => descendantNamed(parseXmlTree(requests.at(-1).body), name);
  return { requests, find, ...(await transportWith(placeOrder({ url, ...settings }, order))) };
}

function saved(text) {
  const path = join(scratchFolder(), 'service.wsdl');
  writeFileSync(path, text);
  return path;
}

test.each([
  ['1.1', 'http://schemas.xmlsoap.org/soap/envelope/', { soapaction: '"urn:example:place"' }],
  ['1.2', 'http://www.w3.org/2003/05/soap-envelope', { 'content-type': expect.stringMatching(/soap\+xml.*place"/) }],
])('SOAP %s has its own envelope and headers', async (soapVersion, namespace, headers) => {
  const { send, requests, find } = await service({ soapVersion });
  expect(await send()).toEqual({ status: 200 });
  expect(namespaceOf(find('Body'))).toBe(namespace);
  expect(requests[0].headers).toMatchObject(headers);
});

test("elements go in the schema's order and namespaces, with every character and digit", async () => {
  const { send, find } = await service();
  for (const { Name = 'x' } of AWKWARD_VALUES) {
    await send({ ...AWKWARD_VALUES[0], Name, AccountId: 'Oslo' });
    expect([find('Title').text, find('Remark').text]).toEqual([Name, `R&D <${Name}>`]);
  }
  const names = [...find('Order').children, find('City')].map((node) => `${namespaceOf(node).slice(12)}:${node.name}`);
  expect(names.join(' ')).toBe(
    ':Key orders:Title orders:Total orders:Due orders:Tag common:Remark orders:ShipTo common:City',
  );
  expect(find('Total').text).toBe(AWKWARD_VALUES[0].Amount);
  expect(find('Order').attributes.revision).toBe(AWKWARD_VALUES[0].Serial__c);
});

test('null is nil where that is allowed, else absent, else empty text', async () => {
  const { send, find } = await service();
  await send({});
  expect(find('Due').attributes['xsi:nil']).toBe('true');
  expect([find('Total'), find('ShipTo'), find('Order').attributes.revision]).toEqual([undefined, undefined, undefined]);
  expect(find('Title').text).toBe('');
});

test('a record that lacks a required value is refused by name, and not sent', async () => {
  const { send, requests } = await service({}, { Total: { $value: '1', '@currency': '{{Name}}' } });
  expect((await send({})).failure.reason).toBe('The WSDL requires currency, and the record has no Name.');
  expect(requests).toEqual([]);
});

test('an rpc call is wrapped in the namespace of its binding, with types if it is encoded', async () => {
  const input = { amount: '{{Amount}}', id: '{{Id}}' };
  const { send, find } = await service({ operation: 'Cancel', input }, {}, [200, envelope('<CancelResponse/>')]);
  expect(await send({ Amount: 1e-7 })).toEqual({ status: 200 });
  expect(namespaceOf(find('Cancel'))).toBe('urn:example:legacy');
  expect(find('Cancel').children).toMatchObject([
    { name: 'id', text: 'r1', attributes: { xmlns: '', 'xsi:type': 't:string' } },
    { name: 'amount', text: '0.0000001' },
  ]);
});

test('a header part shares the Header with a UsernameToken, whose digest is new each time', async () => {
  const wsSecurity = { username: 'a<n', password: 'hunter22', passwordType: 'digest' };
  const { transport, send, find, requests } = await service({ ...NOTE, wsSecurity }, {}, [202, '']);
  const shown = [];
  await transport.send([notification(1, {})], (_, text) => shown.push(text));
  const earlier = find('Password').text;
  expect(await send({ Name: 'hello' })).toEqual({ status: 202 });

  expect(find('Header').children.map(({ name }) => name)).toEqual(['Security', 'Tenant']);
  expect(find('Body').children).toMatchObject([{ name: 'Note', text: 'hello' }]);
  const digest = createHash('sha1')
    .update(find('Nonce').text, 'base64')
    .update(`${find('Created').text}hunter22`);
  expect([find('Username').text, find('Password').text]).toEqual(['a<n', digest.digest('base64')]);
  expect(find('Password').text).not.toBe(earlier);
  expect(requests[1].body).not.toContain('hunter22');
  expect(shown[0].match(/>\*\*\*</g)).toHaveLength(2);
});

test("the soap package's server takes the call, and checks the password", async () => {
  const [server, orders] = [createServer(), []];
  const PlaceOrder = ({ Order }) => ({ Status: orders.push(Order) && 'OK' });
  const uri = wsdlFile('orders.wsdl');
  await new Promise((callback) => {
    const services = { OrderService: { Orders11: { PlaceOrder } } };
    soap.listen(server, { path: '/orders', uri, xml: readFileSync(uri, 'utf8'), services, callback }).authenticate = (
      security,
    ) => security.UsernameToken.Password.$value === 'p&ssword';
  });
  const url = `http://127.0.0.1:${await listenForTest(server)}/orders`;
  const sendWith = async (password) => {
    const settings = { url, wsSecurity: { username: 'ann', password }, expect: { Status: 'OK' } };
    return (await transportWith(placeOrder(settings))).send({ Name: 'Zoë' });
  };
  expect((await sendWith('mistyped')).failure).toBeDefined();
  expect(await sendWith('p&ssword')).toEqual({ status: 200 });
  expect(orders).toMatchObject([{ Key: 'r1', Title: 'Zoë' }]);
});

test('a WSDL of another make works too, with a derived type', async () => {
  const listener = await soapListener();
  const wsdl = wsdlFor(destinationWith({ url: listener.url }));
  await listener.serve(wsdl);
  const id = '00D000000000001EAA';
  const sObject = { $type: 'Opportunity', Name: '{{Name}}', Id: '{{Id}}' };
  const head = { OrganizationId: id, ActionId: id, SessionId: '', EnterpriseUrl: '', PartnerUrl: '' };
  const input = { ...head, Notification: { Id: '{{NotificationId}}', sObject } };
  const settings = { url: listener.url, wsdl: saved(wsdl), operation: 'notifications', input, expect: { Ack: true } };
  expect(await (await transportWith(placeOrder(settings))).send({ Name: 'A' })).toEqual({ status: 200 });
  expect(listener.records()).toEqual([{ Id: 'r1', Name: 'A' }]);
});

test('a wildcard takes any element, an include joins its schema, and an unneeded import is not fetched', async () => {
  const web = await scriptedServer((response) => response.end());
  const included = saved(`<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">
    <xs:complexType name="Open"><xs:sequence><xs:any namespace="##targetNamespace"/></xs:sequence></xs:complexType>
    <xs:element name="PlaceOrder" type="Open"/>
    <xs:element name="PlaceOrderResponse" type="Open"/>
  </xs:schema>`);
  const schemas = `<xs:schema targetNamespace="urn:example:orders">
    <xs:include schemaLocation="${included}"/><xs:import namespace="urn:other" schemaLocation="${web.url}"/>
  </xs:schema>`;
  const wsdl = saved(readFileSync(wsdlFile('orders.wsdl'), 'utf8').replace(/<xs:schema.*<\/xs:schema>/s, schemas));
  const { send, find } = await service({ wsdl, input: { Anything__c: '{{Name}}' } });
  expect(await send({ Name: 'A' })).toEqual({ status: 200 });
  expect([find('Anything__c').text, namespaceOf(find('Anything__c'))]).toEqual(['A', 'urn:example:orders']);
  expect(web.requests).toEqual([]);
});

test.each([
  [{}, 200, '', 'no-acknowledgement'],
  [{}, 200, 'thanks', 'no-acknowledgement'],
  [{}, 200, envelope('<PlaceOrder/>'), 'no-acknowledgement'],
  [{}, 200, `<!DOCTYPE a [<!ENTITY e "OK">]>${placed('&e;')}`, 'no-acknowledgement'],
  [{}, 500, placed(), 'http-error'],
  [{}, 200, FAULT_11, 'fault'],
  [{}, 400, FAULT_12, 'fault'],
  [{ expect: { Status: 'OK' } }, 200, placed('REFUSED'), 'nack'],
  [{}, 200, `\r\n--b\r\nContent-ID: <a>\r\n\r\n${placed()}\r\n--b--`, undefined],
  [NOTE, 500, '', 'http-error'],
  [NOTE, 503, '', 'busy'],
  [NOTE, 200, '<html><body>Log in</body></html>', 'no-acknowledgement'],
  [NOTE, 200, FAULT_11, 'fault'],
])('only a proper reply is a success (%#)', async (settings, status, reply, code) => {
  const { failure } = await (await service(settings, {}, [status, reply])).send();
  expect(failure?.code).toBe(code);
  if (code === 'fault') expect(failure.reason).toContain('No stock');
});

describe('at load', () => {
  test('a route needs every field of the mapping', () => {
    const { needs } = configWith(placeOrder()).rules[0].routes[0];
    expect(needs.toSorted()).toEqual(['AccountId', 'Amount', 'CloseDate', 'IsWon', 'Name', 'Serial__c']);
  });

  test('deletes do not mix with updates unless the request tells them apart', () => {
    const mixed = { on: ['change', 'delete'] };
    expect(() => configWith(placeOrder(), mixed)).toThrow('a delete looks like an update');
    expect(() => configWith(placeOrder({}, { Tag: '{{ChangeType}}' }), mixed)).not.toThrow();
  });

  test('an import from the web is not fetched', () => {
    const text = readFileSync(wsdlFile('orders.wsdl'), 'utf8').replace('"orders.xsd"', '"http://127.0.0.1:1/?xsd=1"');
    expect(() => configWith(placeOrder({ wsdl: saved(text) }))).toThrow('which is not fetched. Save that file');
  });

  test.each([
    [{ operation: 'PlaceOrdr' }, {}, 'Did you mean PlaceOrder?'],
    [{ ...NOTE, soapVersion: '1.2' }, {}, 'soapVersion: The WSDL does not offer this'],
    [{ ...NOTE, expect: { A: 'b' } }, {}, 'gives no reply'],
    [{ wsdl: wsdlFile('orders.xsd') }, {}, 'no service with a SOAP port'],
    [{ wsdl: 'absent.wsdl' }, {}, 'Cannot read absent.wsdl'],
    [{}, { Titel: 'a' }, 'input.Order.Titel: The WSDL has no Titel here. Did you mean Title?'],
    [{}, { $xml: '<a/>' }, 'The WSDL has no $xml here'],
    [{}, { Key: undefined }, 'requires Key'],
    [{}, { Title: '{{Nam}}' }, 'Did you mean Name?'],
    [{}, { Due: '{{Amount}}' }, 'Amount is of type number, but the WSDL wants date'],
    [{}, { Due: 'soon' }, 'input.Order.Due: This must be'],
    [{}, { Total: '1' }, "requires '@currency'"],
    [{}, { Total: { $value: '1', '@currency': 'EURO' } }, 'Did you mean EUR?'],
    [{}, { Tag: ['a', 'b', 'c', 'd'] }, 'at most 3'],
    [{}, { Pickup: 'true' }, 'wants one of Pickup, ShipTo'],
    [{}, { Title: { '{ Name }': '' } }, 'Put quotes round a field'],
    [{}, { ShipTo: 'Oslo' }, 'holds elements, not text'],
  ])('%j with %j is a mistake', (settings, order, message) => {
    expect(() => configWith(placeOrder(settings, order))).toThrow(message);
  });
});
