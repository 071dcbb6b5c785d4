import jsforce from 'jsforce';
import { OPPORTUNITY, SECRETS } from '../support/configs.ts';

export const EVENT = 'Order_Event__e';
export const REST = '/services/data/v66.0';

/** `crm` publishes everything, and `erp` reads all but `Employee__c`. */
export const SETTINGS = {
  clients: {
    ops: { secret: SECRETS.ops, admin: true },
    crm: { secret: SECRETS.crm, publish: ['Opportunity', 'Employee__c', EVENT] },
    erp: { secret: SECRETS.erp, subscribe: ['Opportunity', EVENT] },
  },
  objects: { Opportunity: OPPORTUNITY, Employee__c: { fields: { Name: 'text' } } },
  events: { [EVENT]: { fields: { Number__c: { type: 'integer', required: true }, Note__c: 'text' } } },
};

export const as = (token: string) => ({ authorization: `Bearer ${token}` });

/** jsforce, logged in by SOAP. */
export async function logIn(url: string, client: keyof typeof SECRETS) {
  const connection = new jsforce.Connection({ loginUrl: url });
  await connection.login(client, SECRETS[client]);
  return connection;
}

export const EVENTS = `/event/${EVENT}`;
export const CHANGES = '/data/OpportunityChangeEvent';
export const SHARED = '/data/ChangeEvents';

export const range = (first: number, last: number) =>
  Array.from({ length: last - first + 1 }, (_, index) => first + index);

/** Order events with the numbers from `first` to `last`. */
export const numbered = (first: number, last: number, Note__c?: string) =>
  range(first, last).map((Number__c) => ({ fields: { Number__c, Note__c } }));

export const invalidReplayId = (id: unknown) =>
  `400::The replayId {${id}} you provided was invalid.  Please provide a valid ID, -2 to replay all events, or -1 to replay only new events.`;
