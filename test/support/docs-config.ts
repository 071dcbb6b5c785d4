import { generateKeyPairSync, hash } from 'node:crypto';
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { certificate } from './certificates.ts';
import { ROOT } from './markdown.ts';

const destination = { type: 'outbound-message', url: 'https://example.com/', object: 'Opportunity' };

/** What the manual's fragments of config take for granted. */
export const BASE = {
  clients: { base: { secret: 'a-secret-that-is-long-enough', admin: true } },
  objects: {
    Opportunity: {
      fields: { Name: 'text', StageName: 'text', Amount: 'number', CloseDate: 'date', OrderNumber__c: 'text' },
    },
    Deal: { fields: { Stage: 'text', ErpNumber: 'text' } },
  },
  events: { Order_Event__e: { fields: { OrderNumber__c: 'text', Gross__c: 'number' } } },
  kafka: { brokers: ['localhost:9092'] },
  destinations: { base: destination, erp: destination, pager: { type: 'webhook', url: 'https://example.com/' } },
};

/** An environment in which every variable has a value of its own. */
export const VARIABLES = new Proxy(
  {},
  {
    get(_, name: string) {
      if (/DATABASE/.test(name)) return 'postgres://localhost/postrider';
      return /URL|PROXY/.test(name) ? 'https://example.com/' : hash('sha256', name);
    },
  },
);

/** Writes the keys, certificates and WSDL that a config names. */
export async function supplyFiles(folder: string, config: string) {
  if (config.includes('.wsdl')) cpSync(join(ROOT, 'test/delivery/wsdl'), folder, { recursive: true });
  const { cert, key } = await certificate('example');
  for (const name of config.match(/[\w-]+\.(pem|key|p8)\b/g) ?? []) {
    const rsa = () =>
      generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ type: 'pkcs8', format: 'pem' });
    writeFileSync(join(folder, name), name.endsWith('.p8') ? rsa() : name.includes('key') ? key : cert);
  }
  return folder;
}
