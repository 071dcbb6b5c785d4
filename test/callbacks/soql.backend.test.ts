import fc from 'fast-check';
import { expect, test } from 'vitest';
import { OBJECTS, REST, startQuietShop } from './shop.ts';

const DEALS = {
  a: {
    Name: "O'Neil 50%",
    Amount: 10,
    IsWon: true,
    CloseDate: '2027-01-01',
    OrderNumber__c: 'so-1',
    AccountId: 'acme',
  },
  b: { Name: 'beta', Amount: '12345678901234567890.5', Signed__c: '2027-01-01T10:00:00.0005Z', AccountId: 'sub' },
  c: {
    Name: 'Charlie',
    Amount: -2,
    IsWon: false,
    Signed__c: '2027-01-01T10:00:00Z',
    OrderNumber__c: 'SO-1',
    AccountId: 'gone',
  },
  d: { Name: 'BETA' },
};

async function start() {
  const { hub, sf } = await startQuietShop();
  const accounts = { acme: { Name: 'Acme', Code__c: 'AC' }, sub: { Name: 'Sub', ParentId: 'acme' } };
  const events = (records: object) => Object.entries(records).map(([id, fields]) => ({ id, fields }));
  await hub.publish(events(accounts), 'Account');
  await hub.publish([...events({ ...DEALS, e: DEALS.a }), { id: 'e', change: 'delete' }]);
  const ids = async (rest: string) =>
    (await sf.query(`SELECT Id FROM Opportunity ${rest}`)).records.map(({ Id }) => Id).join('');
  return { hub, sf, ids };
}

test('WHERE, ORDER BY, LIMIT and OFFSET mean what they do in SOQL', async () => {
  const { ids } = await start();
  const expected = {
    '': 'abcd',
    "WHERE Name = 'Beta'": 'bd',
    "WHERE Name = 'o\\'neil 50%'": 'a',
    "WHERE Name > 'BETA'": 'ac',
    "WHERE Name LIKE '_eta'": 'bd',
    "WHERE Name LIKE '%\\%'": 'a',
    "WHERE Name LIKE 'c%l%E'": 'c',
    "WHERE Name LIKE 'bet'": '',
    "WHERE Name LIKE '.%'": '',
    "WHERE OrderNumber__c = 'SO-1'": 'c',
    "WHERE OrderNumber__c = ''": 'bd',
    "WHERE OrderNumber__c IN ('so-1', null)": 'abd',
    "WHERE Id IN ('c', 'a', 'c', 'e', 'z')": 'ca',
    "WHERE Id > 'b'": 'cd',
    'WHERE Amount != 10.0': 'bcd',
    'WHERE Amount NOT IN (10, -2)': 'bd',
    'WHERE Amount < 10': 'c',
    'WHERE NOT Amount < 10': 'abd',
    'WHERE Amount > 12345678901234567890.4': 'b',
    'WHERE IsWon = false': 'bcd',
    'WHERE CloseDate <= 2027-01-01': 'a',
    'WHERE Signed__c > 2027-01-01T11:00:00+01:00': 'b',
    "WHERE Account.Code__c = 'ac'": 'a',
    "WHERE Account.Parent.Id = 'acme'": 'b',
    'WHERE Account.Name = null': 'cd',
    "WHERE Id = 'a' OR OrderNumber__c = 'so-1' OR AccountId = 'sub'": 'ab',
    "o WHERE o.Amount > 0 AND (NOT (Opportunity.Name = 'beta' OR IsWon = false))": 'a',
    'ORDER BY Amount': 'dcab',
    'ORDER BY Amount DESC NULLS LAST': 'bacd',
    'ORDER BY Name, Id DESC': 'dbca',
    'ORDER BY Signed__c NULLS LAST LIMIT 2': 'cb',
    'ORDER BY Account.Name DESC LIMIT 2 OFFSET 1': 'db',
    "WHERE Id IN ('c', 'a') ORDER BY Id": 'ac',
    'LIMIT 0': '',
  };
  const found = await Promise.all(Object.keys(expected).map(async (rest) => [rest, await ids(rest)]));
  expect(Object.fromEntries(found)).toEqual(expected);
});

test('any nesting of conditions finds what a plain evaluation does, each record once', async () => {
  const { ids } = await start();
  const all = [...'abcd'];
  const leaves = Object.entries({
    "Id IN ('a', 'b')": 'ab',
    "OrderNumber__c = 'SO-1'": 'c',
    "AccountId IN ('acme', 'gone')": 'ac',
    "Account.Code__c = 'AC'": 'a',
    "Name = 'beta'": 'bd',
  }).map(([soql, found]) => ({ soql, holds: (id: string) => found.includes(id) }));
  const { condition } = fc.letrec((tie) => ({
    condition: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(...leaves),
      tie('condition').map(({ soql, holds }) => ({ soql: `(NOT ${soql})`, holds: (id) => !holds(id) })),
      fc.tuple(fc.boolean(), fc.array(tie('condition'), { minLength: 2, maxLength: 3 })).map(([isAnd, parts]) => ({
        soql: `(${parts.map(({ soql }) => soql).join(isAnd ? ' AND ' : ' OR ')})`,
        holds: (id) => parts[isAnd ? 'every' : 'some'](({ holds }) => holds(id)),
      })),
    ),
  }));
  await fc.assert(
    fc.asyncProperty(condition, async ({ soql, holds }) => {
      fc.pre(!/(NOT \(+){2}NOT/.test(soql));
      expect(await ids(`WHERE ${soql} ORDER BY Id`), soql).toBe(all.filter(holds).join(''));
    }),
    { seed: 7, numRuns: 150 },
  );
});

test('parents and child lists nest as they do from Salesforce', async () => {
  const { hub, sf } = await start();
  const lines = [3, 1, 2, 0].map((Quantity__c) => ({ fields: { Quantity__c, Opportunity__c: 'b' } }));
  await hub.publish(lines, 'Line__c');
  const { records } = await sf.query(`
    SELECT Account.Parent.Name, (SELECT Quantity__c, Opportunity__r.Name FROM Lines__r WHERE Quantity__c > 0 ORDER BY Quantity__c LIMIT 2)
    FROM Opportunity LIMIT 3`);
  const kept = [1, 2].map((Quantity__c) => ({ Quantity__c, Opportunity__r: { Name: 'beta' } }));
  expect(records).toMatchObject([
    { Account: { attributes: { type: 'Account' }, Parent: null }, Lines__r: null },
    { Account: { Parent: { Name: 'Acme' } }, Lines__r: { totalSize: 2, done: true, records: kept } },
    { Account: null },
  ]);
  expect(await sf.query('SELECT COUNT() FROM Line__c WHERE Quantity__c > 0')).toEqual({
    totalSize: 3,
    done: true,
    records: [],
  });
  expect(
    await sf
      .sobject('Line__c')
      .find({ Quantity__c: { $in: [1, 3] } })
      .sort('-Quantity__c'),
  ).toMatchObject([{ Quantity__c: 3 }, { Quantity__c: 1 }]);
});

test('a child list takes the name that the config gives it', async () => {
  const Line__c = { fields: { Opportunity__c: { type: 'id', references: 'Opportunity', childList: 'Items__r' } } };
  const { sf } = await startQuietShop({}, { objects: { ...OBJECTS, Line__c } });
  await sf.query('SELECT (SELECT Id FROM items__r) FROM Opportunity');
  await expect(sf.query('SELECT (SELECT Id FROM Lines__r) FROM Opportunity')).rejects.toThrow('Items__r');
});

test('what is wrong or outside the subset is refused by name', async () => {
  const { hub } = await start();
  const refusals = {
    'SELECT Id FROM Opportunty': 'Did you mean Opportunity?',
    'SELECT Id FROM Postrider_Alert__e': 'platform event',
    'SELECT Amont FROM Opportunity': 'Did you mean Amount?',
    'SELECT Acount.Name FROM Opportunity': 'Did you mean Account?',
    'SELECT * FROM Opportunity': 'unexpected token: "*"',
    'SELECT Id FROM': 'ends too soon',
    'SELECT Id FROM Opportunity LIMIT 1 banana': 'unexpected token: "banana"',
    'SELECT COUNT(Id) FROM Opportunity': 'COUNT(Id)',
    'SELECT Id, COUNT() FROM Opportunity': 'COUNT() must be all',
    'SELECT FIELDS(ALL) FROM Opportunity': 'FIELDS(ALL)',
    'SELECT Name n FROM Opportunity': 'aliases',
    'SELECT Name FROM Opportunity GROUP BY Name': 'GROUP BY',
    'SELECT Name FROM Opportunity FOR UPDATE': 'FOR UPDATE',
    'SELECT TYPEOF What WHEN Account THEN Name END FROM Opportunity': 'TYPEOF',
    'SELECT (SELECT (SELECT Id FROM Lines__r) FROM Opportunities) FROM Account': 'inside a child list',
    'SELECT Parent.Parent.Parent.Parent.Parent.Parent.Name FROM Account': 'at most 5',
    ...Object.fromEntries(
      Object.entries({
        'CloseDate = TODAY': 'TODAY',
        'CloseDate IN (2027-01-01, LAST_N_DAYS:3)': 'LAST_N_DAYS',
        'CALENDAR_YEAR(CloseDate) = 2027': 'CALENDAR_YEAR',
        'Id IN (SELECT Opportunity__c FROM Line__c)': 'subquery',
        "Name INCLUDES ('a')": 'INCLUDES',
        "Amount = '5'": 'such as 12.5',
        'CloseDate = 2027-02-30': 'not a day',
        'NOT not NOT Amount = 1': 'three times',
        'Amount > null': 'never true',
        "Amount LIKE '1%'": 'LIKE needs',
        "Name = 'a\\q'": 'not an escape',
        "Id = 'a\\u0000'": 'U+0000',
        'Amount = 1 AND Amount = 2 OR Amount = 3': 'parentheses',
        [Array(600).fill('Amount=1').join(' OR ')]: 'Use IN',
      }).map(([where, words]) => [`SELECT Id FROM Opportunity WHERE ${where}`, words]),
    ),
  };
  for (const [q, words] of Object.entries(refusals)) {
    const { status, json } = await hub.request('GET', `${REST}/query?${new URLSearchParams({ q })}`);
    expect.soft([status, json[0]?.message], q.slice(0, 80)).toEqual([400, expect.stringContaining(words)]);
  }
  expect((await hub.request('GET', `${REST}/queryAll?q=x`)).json[0].message).toContain('queryAll');
});

test('a query carries a warning for as long as an object that it reads has duplicates', async () => {
  const { hub } = await start();
  const warning = async (q: string) => (await hub.request('GET', `${REST}/query?q=${q}`)).headers.get('warning');
  await hub.process({ id: 'twin', fields: { Code__c: 'ac' } }, 'Account');
  expect(await warning('SELECT Account.Name FROM Opportunity')).toMatch(
    /^299 - "Unicity constraint violated.* on Account/,
  );
  expect(await warning('SELECT Name FROM Opportunity')).toBeNull();
  await hub.process({ id: 'twin', change: 'delete' }, 'Account');
  expect(await warning('SELECT COUNT() FROM Account')).toBeNull();
});
