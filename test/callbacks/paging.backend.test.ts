import { expect, test } from 'vitest';
import { SECRETS } from '../support/configs.ts';
import { ManualClock } from '../support/manual-clock.ts';
import type { TestHub } from '../support/test-hub.ts';
import { OBJECTS, REST, shop, startQuietShop } from './shop.ts';

const range = (length: number) => Array.from({ length }, (_, index) => index);
/** A prime step, so that neither the IDs nor the log have the numbers in order. */
const scattered = (length: number) => range(length).map((index) => (index * 7919) % length);

const first = (hub: TestHub, q: string, headers = {}) =>
  hub.request('GET', `${REST}/query?${new URLSearchParams({ q })}`, undefined, headers).then(({ json }) => json);

async function pagesFrom(hub: TestHub, page) {
  const pages = [page];
  while (!pages.at(-1).done) pages.push(await hub.get(pages.at(-1).nextRecordsUrl));
  return pages;
}
const valuesIn = (pages, field: string) => pages.flatMap(({ records }) => records.map((record) => record[field]));

test('jsforce pages through a sorted result', async () => {
  const { hub, sf } = await startQuietShop();
  await hub.publish(
    scattered(4500).map((Quantity__c) => ({ fields: { Quantity__c } })),
    'Line__c',
  );
  const soql = 'SELECT Quantity__c FROM Line__c ORDER BY Quantity__c';
  const result = await sf.query(soql, { autoFetch: true, maxFetch: 10_000 });
  expect(valuesIn([result], 'Quantity__c')).toEqual(range(4500));
  expect(valuesIn([await sf.query(`${soql} DESC LIMIT 3 OFFSET 1`)], 'Quantity__c')).toEqual([4498, 4497, 4496]);
});

test('a locator outlasts a restart, is its caller’s alone, and expires when idle', async () => {
  const clock = new ManualClock();
  const { hub } = await startQuietShop({ clock });
  await hub.publish(
    range(450).map((n) => ({ id: `line-${1000 + n}`, fields: { Quantity__c: n } })),
    'Line__c',
  );
  const page = await first(hub, 'SELECT Quantity__c FROM Line__c', { 'sforce-query-options': 'batchSize=200' });
  expect(page).toMatchObject({ totalSize: 450, done: false, records: { length: 200 } });
  await hub.restart();
  await hub.publish(
    [
      { id: 'line-1449', change: 'delete' },
      { id: 'line-1300a', fields: {} },
    ],
    'Line__c',
  );
  expect(valuesIn(await pagesFrom(hub, page), 'Quantity__c')).toEqual(range(449));

  const refused = { status: 400, json: [{ errorCode: 'INVALID_QUERY_LOCATOR' }] };
  expect(
    await hub.request('GET', page.nextRecordsUrl, undefined, { authorization: `Bearer ${SECRETS.crm}` }),
  ).toMatchObject(refused);
  expect(await hub.request('GET', `${page.nextRecordsUrl}0`)).toMatchObject(refused);
  clock.advance(15 * 60_000);
  expect(await hub.request('GET', page.nextRecordsUrl)).toMatchObject(refused);
});

test('records too large to sort or to send at once still come whole and in order', async () => {
  const { hub } = await startQuietShop();
  const names = scattered(80).map((n) => `${100 + n}${'x'.repeat(500_000)}`);
  for (const start of range(10))
    await hub.publish(
      names.slice(8 * start, 8 * start + 8).map((Name) => ({ fields: { Name } })),
      'Account',
    );
  await hub.idle();
  const pages = await pagesFrom(hub, await first(hub, 'SELECT Name FROM Account ORDER BY Name'));
  expect(Math.max(...pages.map(({ records }) => records.length))).toBeLessThan(20);
  expect(valuesIn(pages, 'Name').map((name) => [Number.parseInt(name, 10), name.length])).toEqual(
    range(80).map((n) => [100 + n, 500_003]),
  );
});

test('a sort of many pieces merges them all, with ties by ID', async () => {
  const { hub } = await startQuietShop();
  const rows = scattered(3000).map((n) => ({ id: `${1000 + n}`, fields: { Name: `${n % 7}`.padEnd(5000, 'x') } }));
  for (let start = 0; start < rows.length; start += 1000) await hub.publish(rows.slice(start, start + 1000), 'Account');
  await hub.idle();
  const pages = await pagesFrom(hub, await first(hub, 'SELECT Id FROM Account ORDER BY Name DESC'));
  const sorted = range(3000).sort((a, b) => (b % 7) - (a % 7) || a - b);
  expect(valuesIn(pages, 'Id')).toEqual(sorted.map((n) => `${1000 + n}`));
  expect(pages).toHaveLength(2);
});

test('a long child list has pages of its own', async () => {
  const { hub } = await startQuietShop();
  await hub.publish(['a', 'b', 'c'].map((id) => ({ id, fields: { Name: id } })));
  const lines = (Opportunity__c: string, count: number) =>
    scattered(count).map((Quantity__c) => ({ fields: { Quantity__c, Opportunity__c, Product__c: 'p'.repeat(200) } }));
  const all = [...lines('a', 3), ...lines('b', 21_000), ...lines('c', 2)];
  for (let start = 0; start < all.length; start += 5000) await hub.publish(all.slice(start, start + 5000), 'Line__c');
  await hub.idle();
  const parents = await pagesFrom(
    hub,
    await first(hub, 'SELECT (SELECT Quantity__c FROM Lines__r ORDER BY Quantity__c) FROM Opportunity'),
  );
  const lists = await Promise.all(valuesIn(parents, 'Lines__r').map((page) => pagesFrom(hub, page)));
  expect(lists.map((pages) => pages.length)).toEqual([1, 11, 1]);
  expect(lists.map((pages) => valuesIn(pages, 'Quantity__c'))).toEqual([range(3), range(21_000), range(2)]);
});

test('a look-up by ID, key or parent reads no other record, and a scan none before its lowest ID', async () => {
  const typed = (Quantity__c: string) => ({
    ...OBJECTS,
    Line__c: {
      fields: { ...OBJECTS.Line__c.fields, Quantity__c, Batch__c: 'text' },
      keys: { item: { fields: ['Product__c', 'Batch__c'] } },
    },
  });
  const { hub } = await startQuietShop({}, { objects: typed('text') });
  await hub.process({ id: 'deal', fields: { Name: 'x', OrderNumber__c: 'SO-1' } });
  const good = { Quantity__c: '1', Opportunity__c: 'deal', Product__c: 'p', Batch__c: 'b' };
  await hub.process(
    [
      { id: 'good', fields: good },
      { id: 'earlier', fields: { Quantity__c: 'many' } },
    ],
    'Line__c',
  );
  // The other record's value no longer fits its field, so a query that meets it fails.
  await hub.restart(shop('http://127.0.0.1:9/', {}, { rules: {}, objects: typed('integer') }));
  const where = (condition: string) => first(hub, `SELECT Id FROM Line__c WHERE Quantity__c > 0 AND (${condition})`);
  expect(await where("Product__c = 'p'")).toMatchObject([
    { message: expect.stringContaining('The stored value of Quantity__c') },
  ]);
  for (const condition of [
    "Id = 'good'",
    "Product__c IN ('p', 'q') AND Batch__c = 'b'",
    "Opportunity__c = 'deal'",
    "Opportunity__r.OrderNumber__c = 'SO-1'",
    "Id = 'good' OR Opportunity__c = 'deal'",
    "Id > 'earlier'",
    "Id >= 'good' AND Id > 'a'",
  ]) {
    expect(await where(condition), condition).toMatchObject({ totalSize: 1, records: [{ Id: 'good' }] });
  }
});

test('a lowest ID leaves out no record above it, whatever its characters', async () => {
  const { hub } = await startQuietShop();
  const ids = ['a', 'a😀', 'a😀b', 'a\uff5e', 'ab', 'b'];
  await hub.process(ids.map((id) => ({ id, fields: { Name: 'x' } })));
  const where = async (condition: string) =>
    valuesIn([await first(hub, `SELECT Id FROM Opportunity WHERE ${condition}`)], 'Id');
  for (const id of ids) {
    expect(await where(`Id > '${id}'`)).toEqual(await where(`NOT Id <= '${id}'`));
    expect(await where(`Id >= '${id}'`)).toEqual(await where(`NOT Id < '${id}'`));
  }
});

test('a composite request stops once its answers are large, and says which parts to send again', async () => {
  const { hub } = await startQuietShop();
  await hub.process({ id: 'deal', fields: { Name: 'x'.repeat(1_000_000) } });
  const compositeRequest = range(20).map((index) => {
    return { method: 'GET', url: `${REST}/sobjects/Opportunity/deal`, referenceId: `read${index}` };
  });
  const { compositeResponse } = await hub.post(`${REST}/composite`, { compositeRequest });
  expect(compositeResponse.map(({ httpStatusCode }) => httpStatusCode)).toEqual(
    range(20).map((n) => (n < 17 ? 200 : 400)),
  );
  expect(compositeResponse[17].body).toMatchObject([{ errorCode: 'PROCESSING_HALTED' }]);
});
