import { ok, strictEqual } from 'node:assert';
import { escapeXml } from '../../src/model/xml-text.ts';
import { SECRET } from '../publisher.ts';
import { accountOf, DEALS_AN_ACCOUNT, idOf, orderNumberOf, WON, wonAmong } from './deals.ts';
import { type Hub, inRuns, type Job, type Rig } from './rig.ts';

const REST = '/services/data/v66.0';
const DEALS = `${REST}/sobjects/Opportunity`;

type Row = { Id: string; Amount: number; Opportunities: { totalSize: number } };
type Page = { totalSize: number; records: Row[]; nextRecordsUrl?: string };

const occurrences = (text: string, part: string): number => text.split(part).length - 1;
const queryPath = (soql: string): string => `${REST}/query?q=${encodeURIComponent(soql)}`;
const allFields = ({ deals }: Rig): string => ['Id', ...Object.keys(deals.fields)].join();
const typed = (type: string, fields: object): object => ({ attributes: { type }, ...fields });

function soap(hub: Hub, call: string): Promise<string> {
  const header = `<e:Header><SessionHeader><sessionId>${SECRET}</sessionId></SessionHeader></e:Header>`;
  const namespaces = 'xmlns:e="http://schemas.xmlsoap.org/soap/envelope/" xmlns="urn:partner.soap.sforce.com"';
  const envelope = `<e:Envelope ${namespaces}>${header}<e:Body>${call}</e:Body></e:Envelope>`;
  return hub.call('POST', '/services/Soap/u/66.0', envelope);
}

const elements = (values: object): string =>
  Object.entries(values)
    .map(([name, value]) => `<${name}>${escapeXml(String(value ?? ''))}</${name}>`)
    .join('');

/**
 * A job of many calls. Each answer must have `mark` once for each of its records. Calls for one record are as many
 * whatever the scale, which then shows only what a larger store costs each.
 */
function calls(
  title: string,
  load: { share: number; size?: number; stocked?: true; applies?: string; mark: string },
  call: (hub: Hub, numbers: number[], rig: Rig) => Promise<string>,
): Job {
  return {
    title,
    async run(rig) {
      const hub = await (load.stocked ? rig.stocked() : rig.start());
      const size = Math.min(load.size ?? 1, rig.deals.aRequest);
      const count = Math.ceil(load.share * (size === 1 ? Math.min(rig.count, rig.deals.count) : rig.count));
      await rig.measure(hub, () =>
        inRuns(count, size, size === 1 ? 32 : 4, async (numbers) =>
          strictEqual(occurrences(await call(hub, numbers, rig), load.mark), numbers.length),
        ),
      );
      if (load.applies) await hub.untilApplied(load.applies, count + (load.stocked ? rig.count : 0));
      return count;
    },
  };
}

/** A job that goes through every deal once. `read` gives how many it has seen. */
function scan(title: string, read: (hub: Hub, rig: Rig) => Promise<number>): Job {
  return {
    title,
    async run(rig) {
      const hub = await rig.stocked();
      await rig.measure(hub, async () => strictEqual(await read(hub, rig), rig.count));
      return rig.count;
    },
  };
}

async function readPages(hub: Hub, soql: string, worth = (_: Row): number => 1): Promise<number> {
  let seen = 0;
  for (let path: string | undefined = queryPath(soql); path; ) {
    const page: Page = await hub.json('GET', path);
    for (const row of page.records) seen += worth(row);
    path = page.nextRecordsUrl;
  }
  return seen;
}

const PUBLISHED = { applies: 'Deal__e', mark: '"success":true' };
const READ = { stocked: true, mark: '"type":"Opportunity"' } as const;
const WRITTEN = { stocked: true, applies: 'Opportunity', mark: '"success":true' } as const;

export const API_JOBS: Readonly<Record<string, Job>> = {
  'publish-one': calls('publish, one event a request', { ...PUBLISHED, share: 0.4 }, (hub, [number = 0], { deals }) =>
    hub.call('POST', `${REST}/sobjects/Deal__e`, deals.fieldsOf(number)),
  ),
  'publish-many': calls('publish, collections', { ...PUBLISHED, share: 1, size: 200 }, (hub, numbers, { deals }) =>
    hub.call('POST', `${REST}/composite/sobjects`, {
      records: numbers.map((number) => typed('Deal__e', deals.fieldsOf(number))),
    }),
  ),
  'publish-composite': calls('publish, composite', { ...PUBLISHED, share: 0.4, size: 25 }, (hub, numbers, { deals }) =>
    hub.call('POST', `${REST}/composite`, {
      compositeRequest: numbers.map((number) => {
        const url = `${REST}/sobjects/Deal__e`;
        return { method: 'POST', url, referenceId: `deal${number}`, body: deals.fieldsOf(number) };
      }),
    }),
  ),
  'read-one': calls('REST read by ID', { ...READ, share: 0.2 }, (hub, [number = 0]) =>
    hub.call('GET', `${DEALS}/${idOf(number)}`),
  ),
  'read-key': calls('REST read by key', { ...READ, share: 0.08 }, (hub, [number = 0]) =>
    hub.call('GET', `${DEALS}/OrderNumber__c/${orderNumberOf(number)}`),
  ),
  'read-soap': calls(
    'SOAP retrieve, in bulk',
    { ...READ, share: 0.5, size: 200, mark: '<sf:type>Opportunity' },
    (hub, numbers, rig) => {
      const ids = numbers.map((number) => `<ids>${idOf(number)}</ids>`).join('');
      return soap(
        hub,
        `<retrieve>${elements({ fieldList: allFields(rig), sObjectType: 'Opportunity' })}${ids}</retrieve>`,
      );
    },
  ),
  'write-one': calls('REST upsert by key', { ...WRITTEN, share: 0.08 }, (hub, [number = 0]) =>
    hub.call('PATCH', `${DEALS}/OrderNumber__c/${orderNumberOf(number)}`, { Amount: -1 }),
  ),
  'write-many': calls('REST upsert by key, in bulk', { ...WRITTEN, share: 0.2, size: 200 }, (hub, numbers, rig) =>
    hub.call('PATCH', `${REST}/composite/sobjects/Opportunity/OrderNumber__c`, {
      // Every other one is new.
      records: numbers.map((number) => rig.deals.fieldsOf(number + (number % 2) * rig.count)),
    }),
  ),
  'write-soap': calls(
    'SOAP update, in bulk',
    { ...WRITTEN, share: 0.2, size: 200, mark: '<success>true' },
    (hub, numbers, { deals }) => {
      const records = numbers.map((number) =>
        elements({ type: 'Opportunity', Id: idOf(number), ...deals.fieldsOf(number) }),
      );
      return soap(hub, `<update><sObjects>${records.join('</sObjects><sObjects>')}</sObjects></update>`);
    },
  ),
  'soql-one': calls(
    'SOQL by ID, with a child list',
    { ...READ, share: 0.04, mark: `"totalSize":${DEALS_AN_ACCOUNT},` },
    (hub, [number = 0]) => {
      const id = accountOf(number * DEALS_AN_ACCOUNT);
      return hub.call(
        'GET',
        queryPath(`SELECT Name, (SELECT Name, Amount FROM Opportunities) FROM Account WHERE Id = '${id}'`),
      );
    },
  ),
  'soql-count': scan('SOQL count with a filter', async (hub, { count }) => {
    const soql = `SELECT COUNT() FROM Opportunity WHERE StageName = '${WON}' AND Amount >= 0 AND Name LIKE 'deal%'`;
    strictEqual((await hub.json<Page>('GET', queryPath(soql))).totalSize, wonAmong(count));
    return count;
  }),
  'soql-all': scan('SOQL, every page', (hub, rig) => readPages(hub, `SELECT ${allFields(rig)} FROM Opportunity`)),
  'soql-sorted': scan('SOQL, sorted, with a parent', (hub) => {
    let last = 0;
    return readPages(hub, 'SELECT Name, Amount, Account.Name FROM Opportunity ORDER BY Amount', ({ Amount }) => {
      ok(Amount >= last);
      last = Amount;
      return 1;
    });
  }),
  'soql-children': scan('SOQL, as child lists', (hub) =>
    readPages(hub, 'SELECT Name, (SELECT Name FROM Opportunities) FROM Account', (row) => row.Opportunities.totalSize),
  ),
  'soql-soap': scan('SOQL through SOAP, every page', async (hub, rig) => {
    let seen = 0;
    for (let call = `<query><queryString>SELECT ${allFields(rig)} FROM Opportunity</queryString></query>`; ; ) {
      const xml = await soap(hub, call);
      seen += occurrences(xml, '<records ');
      const locator = /<queryLocator>.*?<\/queryLocator>/.exec(xml);
      if (!locator) return seen;
      call = `<queryMore>${locator}</queryMore>`;
    }
  }),
};
