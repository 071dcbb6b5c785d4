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
