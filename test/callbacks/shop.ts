import jsforce from 'jsforce';
import { expect } from 'vitest';
import { childNamed, type XmlNode } from '../../src/model/xml-tree.ts';
import { attributeNamed, parseXml } from '../../src/salesforce/soap/xml.ts';
import { SECRETS } from '../support/configs.ts';
import { eventually } from '../support/eventually.ts';
import { scriptedServer } from '../support/http-server.ts';
import { parseNotifications } from '../support/recording-listener.ts';
import { startTestHub } from '../support/test-hub.ts';

export const REST = '/services/data/v66.0';

export const OBJECTS = {
  Account: {
    fields: { Name: 'text', Code__c: 'text', ParentId: { type: 'id', references: 'Account' } },
    keys: { code: { fields: ['Code__c'], ignoreCase: true } },
  },
  Opportunity: {
    fields: {
      Name: { type: 'text', required: true },
      Amount: 'number',
      IsWon: 'boolean',
      CloseDate: 'date',
      Signed__c: 'datetime',
      OrderNumber__c: 'text',
      Status__c: { type: 'text', owner: 'erp' },
      AccountId: { type: 'id', references: 'Account' },
    },
    keys: { order_number: { fields: ['OrderNumber__c'] } },
  },
  Line__c: {
    fields: { Product__c: 'text', Quantity__c: 'integer', Opportunity__c: { type: 'id', references: 'Opportunity' } },
  },
};

/** Opportunities go to `erp`, whose listener may read them and their lines, and write them. */
export function shop(url: string, callback: object = {}, rest: object = {}) {
  return {
    clients: {
      ops: { secret: SECRETS.ops, admin: true },
      crm: { secret: SECRETS.crm, publish: ['Opportunity'] },
      erp: { secret: SECRETS.erp },
    },
    objects: OBJECTS,
    destinations: {
      erp: {
        url,
        object: 'Opportunity',
        callback: { read: ['Opportunity', 'Line__c'], write: ['Opportunity'], ...callback },
      },
    },
    rules: { all: { object: 'Opportunity', send: ['erp'] } },
    ...rest,
  };
}

/** A hub with the shop's objects, on which nothing is sent, and jsforce as its admin. */
export async function startQuietShop(options = {}, rest: object = {}) {
  const hub = await startTestHub(shop('http://127.0.0.1:9/', {}, { rules: {}, ...rest }), options);
  return { hub, sf: connect(hub.url, SECRETS.ops) };
}

export const connect = (url: string, accessToken: string) =>
  new jsforce.Connection({ instanceUrl: new URL(url).origin, accessToken, version: '66.0' });

function readMessage(xml: string) {
  const carried = (name: string) => new RegExp(`<${name}>(.*?)</${name}>`).exec(xml)?.[1] as string;
  return {
    xml,
    sessionId: carried('SessionId'),
    actionId: carried('ActionId'),
    partnerUrl: carried('PartnerUrl'),
    enterpriseUrl: carried('EnterpriseUrl'),
    records: parseNotifications(xml).map(({ fields }) => fields),
  };
}
export type Message = ReturnType<typeof readMessage>;

/** A listener that does `work` before it acknowledges. */
export async function startCallingListener(work: (message: Message) => Promise<unknown> = async () => {}) {
  const messages: Message[] = [];
  const failures: unknown[] = [];
  const { url } = await scriptedServer(async (response, { body }) => {
    const message = readMessage(body);
    await work(message).catch((error) => failures.push(error));
    messages.push(message);
    response.end('<Envelope><Body><notificationsResponse><Ack>true</Ack></notificationsResponse></Body></Envelope>');
  });
  /** Waits for the nth message, and fails if the work on any has. */
  const nth = async (count: number) => {
    await eventually(() => expect(messages.length).toBeGreaterThanOrEqual(count));
    expect(failures).toEqual([]);
    return messages[count - 1];
  };
  return { url, messages, nth };
}

/** Makes a SOAP call by hand. `s` is the prefix of the sObjects' namespace. */
export async function soap(url: string, sessionId: string, call: string, header = '') {
  const api = url.includes('/Soap/c/') ? 'enterprise' : 'partner';
  const body = `<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/" xmlns="urn:${api}.soap.sforce.com" xmlns:s="urn:sobject.${api}.soap.sforce.com" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"><e:Header><SessionHeader><sessionId>${sessionId}</sessionId></SessionHeader>${header}</e:Header><e:Body>${call}</e:Body></e:Envelope>`;
  const response = await fetch(url, { method: 'POST', headers: { 'content-type': 'text/xml' }, body });
  const xml = await response.text();
  const answer = childNamed(parseXml(xml), 'Body')?.children[0] as XmlNode;
  return {
    xml,
    headers: response.headers,
    results: answer.children.map(plain),
    fault: childNamed(answer, 'faultstring')?.text,
  };
}

/** An element as an object, in which an element that repeats is a list. */
function plain(element: XmlNode) {
  const { children, text } = element;
  if (children.length === 0) return attributeNamed(element, 'nil') ? null : text;
  const members = {};
  for (const child of children) {
    members[child.name] = child.name in members ? [members[child.name], plain(child)].flat() : plain(child);
  }
  return members;
}
