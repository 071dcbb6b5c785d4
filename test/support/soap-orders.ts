import { fileURLToPath } from 'node:url';

export const wsdlFile = (name) => fileURLToPath(new URL(`../delivery/wsdl/${name}`, import.meta.url));

/** A mapping that uses each construct of the schema, and not in the schema's order. */
export const ORDER = {
  ShipTo: { City: '{{AccountId}}' },
  Remark: 'R&D <{{Name}}>',
  Tag: ['new', '{{IsWon}}'],
  Due: '{{CloseDate}}',
  Total: { $value: '{{Amount}}', '@currency': 'EUR' },
  Title: '{{Name}}',
  Key: '{{Id}}',
  '@revision': '{{Serial__c}}',
};

export const placeOrder = (settings = {}, order = {}) => ({
  type: 'soap',
  url: 'https://example.com/orders',
  wsdl: wsdlFile('orders.wsdl'),
  operation: 'PlaceOrder',
  input: { Order: { ...ORDER, ...order } },
  ...settings,
});

export const envelope = (body) =>
  `<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body>${body}</s:Body></s:Envelope>`;
export const placed = (status = 'OK') =>
  envelope(`<PlaceOrderResponse><Status>${status}</Status></PlaceOrderResponse>`);
