import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { backendSettings } from './backend.ts';

export const SECRETS = { ops: 'ops-secret-for-tests', crm: 'crm-secret-for-tests', erp: 'erp-secret-for-tests' };

export const OPPORTUNITY = {
  fields: { Name: { type: 'text', required: true }, StageName: 'text', Amount: 'number', OrderNumber__c: 'text' },
  keys: { order_number: { fields: ['OrderNumber__c'] } },
};

/** Opportunities that go to the destination `erp` on every change. `erp` and `rule` add to those two's settings. */
export function orders(url: string, { erp = {}, rule = {}, ...rest }: Record<string, object> = {}) {
  return {
    clients: {
      ops: { secret: SECRETS.ops, admin: true },
      crm: { secret: SECRETS.crm, publish: ['Opportunity'] },
      erp: { secret: SECRETS.erp, subscribe: ['Opportunity'] },
    },
    objects: { Opportunity: OPPORTUNITY },
    destinations: { erp: { type: 'outbound-message', url, object: 'Opportunity', ...erp } },
    rules: { all: { object: 'Opportunity', send: ['erp'], ...rule } },
    ...rest,
  };
}

/** A folder that goes when the test ends. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'postrider-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A place for one hub's config and data, on the back end that the run tests. */
export async function newSite() {
  const folder = scratchFolder();
  const backend = await backendSettings();
  const file = join(folder, 'postrider.yaml');
  /** Writes the config, with a free port and an admin unless `settings` says otherwise. */
  const write = (settings: object) => {
    const defaults = { listen: { port: 0 }, clients: { ops: { secret: SECRETS.ops, admin: true } } };
    writeFileSync(file, stringify({ ...defaults, ...backend, ...settings }));
    return file;
  };
  return { folder, file, backend, write };
}

export type Site = Awaited<ReturnType<typeof newSite>>;
