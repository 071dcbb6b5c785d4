import { createServer } from 'node:http';
import soap from 'soap';
import { readValue } from '../../src/model/field-types.ts';
import { notificationId } from '../../src/model/ids.ts';
import { Names } from '../../src/model/names.ts';
import { listenForTest } from './http-server.ts';

export const SENDER = { organizationId: '00D000000000001EAA', publicUrl: 'https://hub.example.com' };

export const FIELD_TYPES_BY_NAME = {
  Name: 'text',
  Amount: 'number',
  Serial__c: 'integer',
  IsWon: 'boolean',
  CloseDate: 'date',
  SignedAt__c: 'datetime',
  AccountId: 'id',
};

/** Values that a careless sender or listener would change, each spelt as it must arrive. */
export const AWKWARD_VALUES = [
  { Serial__c: '9223372036854775807', Amount: '12345678901234567890.123456789012345678' },
  { Serial__c: '-9223372036854775808', Amount: '0.1000000000000000000001', IsWon: false },
  { Name: '📦 Zoë 注文 👩‍👩‍👧', CloseDate: '0001-01-01', SignedAt__c: '2027-01-31T09:30:00.123456789Z' },
  { Name: ' one\r\ntwo\rthree\n\tfour\u0085\u2028 ', IsWon: true },
  { Name: '</sf:Name><sf:IsWon>true</sf:IsWon> &amp; &#13; "x" <!-- y -->', AccountId: '<a&b>' },
  { Name: '<![CDATA[<?xml version="1.0"?><a/>]]>' },
  { Name: '  ' },
  { Name: '007' },
];

export function destinationWith({
  types = FIELD_TYPES_BY_NAME,
  object = 'Opportunity',
  idStyle = 'uuid',
  extraFields = [],
  idField,
  ...settings
} = {}) {
  const fields = Object.entries(types).map(([name, type]) => ({ name, type, required: false }));
  const channel = { kind: 'object', name: object, fields: new Names(fields), idStyle, keys: [] };
  return {
    type: 'outbound-message',
    name: 'erp',
    url: 'http://127.0.0.1/listener',
    channel,
    fields: [...fields, ...extraFields],
    idField: idField && channel.fields.get(idField),
    actionId: '04k5w000000TSwMAAW',
    apiVersion: '66.0',
    batchSize: 100,
    concurrency: 4,
    timeout: 10_000,
    retry: { first: 15_000, max: 3_600_000, deadline: 86_400_000 },
    ...settings,
  };
}

export function notification(seq, values, message = {}) {
  const fields = Object.fromEntries(
    Object.entries(values).map(([name, value]) => [name, readValue(FIELD_TYPES_BY_NAME[name] ?? 'text', value)]),
  );
  return {
    id: notificationId('Tests', seq),
    message: { seq, record: `r${seq}`, replayId: seq, change: 'CREATE', time: 0, rules: [], fields, ...message },
  };
}

/** A listener made by the `soap` package alone. `serve(wsdl)` comes second because a WSDL names the listener's URL. */
export async function soapListener() {
  const server = createServer();
  const requests = [];
  const asText = (text) => text;
  const notifications = (request) => {
    requests.push(request);
    return { Ack: true };
  };
  const serve = (xml) =>
    new Promise((resolve, reject) => {
      const { wsdl } = soap.listen(server, {
        path: '/listener',
        xml,
        services: { NotificationService: { Notification: { notifications } } },
        customDeserializer: { long: asText, double: asText, date: asText, dateTime: asText },
        callback: (error) => (error ? reject(error) : resolve()),
      });
      // A server does not take this as an option, and trims text without it.
      wsdl.options.preserveWhitespace = true;
    });
  const records = () =>
    requests.flatMap((request) => request.Notification).map(({ sObject: { attributes, ...record } }) => record);
  return { url: `http://127.0.0.1:${await listenForTest(server)}/listener`, serve, requests, records };
}
