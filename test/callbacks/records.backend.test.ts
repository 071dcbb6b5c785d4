import { randomUUID } from 'node:crypto';
import { expect, test, vi } from 'vitest';
import { Stream } from '../../src/subscriber/stream.ts';
import { SECRETS } from '../support/configs.ts';
import { connect, OBJECTS, REST, shop, startCallingListener, startQuietShop } from './shop.ts';

const DEALS = `${REST}/sobjects/Opportunity`;
const codes = (results) => results.map(({ success, errors }) => success || errors[0].statusCode);

test('a record is created, read, updated and deleted, and each change is an event', async () => {
  const { hub, sf } = await startQuietShop();
  const deals = sf.sobject('Opportunity');
  const { id } = await deals.create({ Name: 'Fish & "chips"', IsWon: true, Signed__c: '2027-01-31T10:30:00+01:00' });
  await hub.request('PATCH', `${DEALS}/${id}`, '{"amount": 12345678901234567890.5, "IsWon": null}');
  expect((await hub.request('GET', `${DEALS}/${id}?fields=Name,Amount,IsWon,Signed__c`)).text).toBe(
    `{"attributes":{"type":"Opportunity","url":"${DEALS}/${id}"},"Name":"Fish & \\"chips\\"","Amount":12345678901234567890.5,` +
      `"IsWon":null,"Signed__c":"2027-01-31T09:30:00.000+0000","Id":"${id}"}`,
  );
  await deals.destroy(id);
  await expect(deals.retrieve(id)).rejects.toMatchObject({ errorCode: 'NOT_FOUND' });
  await expect(deals.update({ Id: id, Amount: 1 })).rejects.toMatchObject({ errorCode: 'ENTITY_IS_DELETED' });
  expect((await hub.get('/v1/events/Opportunity')).events.map(({ change }) => change)).toEqual([
    'create',
    'update',
    'delete',
  ]);
});

test.each([
  ['POST', '', {}, 400, 'REQUIRED_FIELD_MISSING'],
  ['POST', '', { Name: 'x', Id: 'mine' }, 400, 'INVALID_FIELD_FOR_INSERT_UPDATE'],
  ['POST', '', { Name: 'x', Colour: 'red' }, 400, 'INVALID_FIELD'],
  ['POST', '', [], 400, 'JSON_PARSER_ERROR'],
  ['PATCH', '/deal', { Amount: 'much' }, 400, 'INVALID_TYPE_ON_FIELD_IN_RECORD'],
  ['PATCH', '/deal', { Name: null }, 400, 'REQUIRED_FIELD_MISSING'],
  ['PATCH', '/deal', { Id: 'other' }, 400, 'INVALID_FIELD_FOR_INSERT_UPDATE'],
  ['PATCH', '/nobody', { Amount: 1 }, 404, 'NOT_FOUND'],
  ['PATCH', '/Name/x', {}, 404, 'NOT_FOUND'],
  ['PATCH', '/OrderNumber__c/1', { Amount: 1 }, 400, 'REQUIRED_FIELD_MISSING'],
  ['PATCH', '/OrderNumber__c/1', { Name: 'x', OrderNumber__c: '2' }, 400, 'INVALID_FIELD'],
  ['PATCH', '/OrderNumber__c/1?updateOnly=true', { Name: 'x' }, 404, 'NOT_FOUND'],
  ['GET', '/a%00b', undefined, 400, 'MALFORMED_ID'],
  ['GET', '/deal?fields=Colour', undefined, 400, 'INVALID_FIELD'],
  ['DELETE', '/OrderNumber__c/1', undefined, 404, 'NOT_FOUND'],
])('%s %s with %j is refused, and logs nothing', async (method, path, body, status, errorCode) => {
  const { hub } = await startQuietShop();
  await hub.publish({ id: 'deal', fields: { Name: 'x' } });
  expect(await hub.request(method, DEALS + path, body)).toMatchObject({ status, json: [{ errorCode }] });
  await hub.idle();
  expect((await hub.get('/v1/events/Opportunity')).events).toHaveLength(1);
});

test('an ID is any text, unless the object has Salesforce’s, which match in both their forms', async () => {
  const { hub, sf } = await startQuietShop(
    {},
    { objects: { ...OBJECTS, Account: { ...OBJECTS.Account, id: 'salesforce' } } },
  );
  const [short, long] = ['0017F00000107Xs', '0017F00000107XsQAI'];
  await hub.publish({ id: long, fields: { Name: 'Acme' } }, 'Account');
  await hub.publish([short, long].map((AccountId) => ({ id: `a/b ü?${AccountId}`, fields: { Name: 'x', AccountId } })));
  expect(await sf.soap.update({ type: 'Account', Id: short, Code__c: 'A' })).toMatchObject({ id: long, success: true });
  expect(await sf.soap.update({ type: 'Account', Id: 'acme' })).toMatchObject({
    errors: [{ statusCode: 'MALFORMED_ID' }],
  });
  expect((await sf.sobject('Account').upsert({ Code__c: 'B' }, 'Code__c')).id).toMatch(/^a00\w{15}$/);

  const { records } = await sf.query(`SELECT Account.Code__c FROM Opportunity WHERE AccountId = '${short}'`);
  expect(records).toMatchObject([{ Account: { Code__c: 'A' } }, { Account: { Code__c: 'A' } }]);
  expect(await hub.get(records[0].attributes.url)).toMatchObject({ Name: 'x' });
  const parent = await sf.query(`SELECT (SELECT Id FROM Opportunities) FROM Account WHERE Id = '${short}'`);
  expect(parent.records[0].Opportunities.totalSize).toBe(2);
});

test('upserts that race on one key make one record with all their fields', async () => {
  const { hub, sf } = await startQuietShop();
  const extras = [{ Amount: 1 }, { IsWon: true }, { CloseDate: '2027-01-31' }, {}, {}, {}];
  const upsert = (OrderNumber__c: string, more: object) =>
    sf.sobject('Opportunity').upsert({ OrderNumber__c, Name: 'x', ...more }, 'OrderNumber__c');
  for (const key of ['SO-1', 'SO-2', 'SO-3']) {
    const results = await Promise.all(extras.map((more) => upsert(key, more)));
    expect(results.filter(({ created }) => created)).toHaveLength(1);
    expect(new Set(results.map(({ id }) => id)).size).toBe(1);
  }
  expect((await sf.query('SELECT Amount, IsWon, CloseDate FROM Opportunity')).records).toMatchObject(
    Array(3).fill(Object.assign({}, ...extras)),
  );
  expect(await hub.findings()).toEqual([]);
});

test('an upsert makes a new record once the last one has been deleted or has changed its key', async () => {
  const { sf } = await startQuietShop();
  const accounts = sf.sobject('Account');
  const ids: string[] = [];
  for (let round = 0; round < 6; round++) {
    const { id, created } = await accounts.upsert({ Code__c: 'acme', Name: `round ${round}` }, 'Code__c');
    expect([created, ids.includes(id)]).toEqual([true, false]);
    expect(await accounts.upsert({ Code__c: 'ACME' }, 'Code__c')).toMatchObject({ id, created: false });
    await (round % 2 ? accounts.destroy(id) : accounts.update({ Id: id, Code__c: `was ${round}` }));
    ids.push(id);
  }
  const { records } = await sf.query('SELECT Name, Code__c FROM Account ORDER BY Name');
  expect(records).toMatchObject([0, 2, 4].map((round) => ({ Name: `round ${round}`, Code__c: `was ${round}` })));
});

test.each([
  ['as it is stored', 'acme'],
  ['in another letter case', 'ACME'],
  ['that no record had yet', undefined],
])('an upsert by a key %s does not undo a change of key that is logged before its turn', async (_, stored) => {
  const { hub, sf } = await startQuietShop();
  const accounts = sf.sobject('Account');
  const create = async () => (await accounts.upsert({ Code__c: stored ?? 'acme' }, 'Code__c')).id;
  let id = stored && (await create());
  const append = vi.spyOn(Stream.prototype, 'append').mockImplementationOnce(async function (events) {
    append.mockRestore();
    id ??= await create();
    await hub.publish({ id, change: 'update', fields: { Code__c: 'renamed' } }, 'Account');
    return this.append(events);
  });
  expect(await accounts.upsert({ Code__c: 'acme', Name: 'late' }, 'Code__c')).toMatchObject({ id, created: false });
  expect(await accounts.retrieve(id)).toMatchObject({ Code__c: 'renamed', Name: 'late' });
});

test('an upsert finds a record that was published just before it, and lists several that have its key', async () => {
  const { hub } = await startQuietShop();
  const deal = (id: string) => ({ id, fields: { Name: id, OrderNumber__c: 'SO-1' } });
  await hub.publish([...Array.from({ length: 3000 }, () => ({ fields: { Name: 'backlog' } })), deal('first')]);
  const upsert = (version = '66.0') =>
    hub.request('PATCH', `/services/data/v${version}/sobjects/Opportunity/OrderNumber__c/SO-1`, { Amount: 5 });
  expect(await upsert()).toMatchObject({ status: 200, json: { id: 'first', created: false } });
  expect((await upsert('31.0')).status).toBe(204);
  expect(await hub.get(`${DEALS}/OrderNumber__c/SO-1`)).toMatchObject({ Id: 'first', Amount: 5 });

  await hub.publish(deal('second'));
  const choices = { status: 300, json: [`${DEALS}/first`, `${DEALS}/second`] };
  expect(await upsert()).toMatchObject(choices);
  expect(await hub.request('DELETE', `${DEALS}/OrderNumber__c/SO-1`)).toMatchObject(choices);
});

test('a write that the subscriber sets aside is an error', async () => {
  const listener = await startCallingListener();
  const rules = { ratio: { object: 'Opportunity', when: '1 / Amount > 5', send: ['erp'] } };
  const { hub, sf } = await startQuietShop({}, shop(listener.url, {}, { rules }));
  const results = await sf.sobject('Opportunity').create([0, 1].map((Amount) => ({ Name: 'x', Amount })));
  expect(codes(results)).toEqual(['CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY', true]);
  expect(results[0].errors[0].message).toContain('Rule ratio could not work out');
  expect((await hub.get('/v1/events/Opportunity/set-aside')).total).toBe(1);
});

test('a write that passes its checks, but is overtaken before its turn, is an error', async () => {
  const { hub, sf } = await startQuietShop();
  await hub.publish({ id: 'deal', fields: { Name: 'x' } });
  const deals = sf.sobject('Opportunity');
  const updates = await deals.update(['first', 'second'].map((Status__c) => ({ Id: 'deal', Status__c })));
  expect(codes(updates)).toEqual([true, 'INVALID_FIELD_FOR_INSERT_UPDATE']);
  expect(await deals.retrieve('deal')).toMatchObject({ Status__c: 'first' });
  const deletes = await connect(hub.url, SECRETS.crm).sobject('Opportunity').destroy(['deal', 'deal']);
  expect(codes(deletes)).toEqual([true, 'ENTITY_IS_DELETED']);
});

test('a collection has a result for each record, and under allOrNone saves none unless all are good', async () => {
  const { sf } = await startQuietShop();
  const deals = sf.sobject('Opportunity');
  const records = [{ OrderNumber__c: '1', Name: 'a' }, { OrderNumber__c: '2' }, { Name: 'c' }];
  const refusals = ['REQUIRED_FIELD_MISSING', 'MISSING_ARGUMENT'];
  const many = (allOrNone: boolean) =>
    sf.requestPatch('/composite/sobjects/Opportunity/OrderNumber__c', { allOrNone, records });
  expect(codes(await many(true))).toEqual(['ALL_OR_NONE_OPERATION_ROLLED_BACK', ...refusals]);
  expect(await deals.count()).toBe(0);
  const results = await many(false);
  expect(codes(results)).toEqual([true, ...refusals]);

  const [{ id }] = results;
  expect(codes(await deals.update([id, 'nobody'].map((Id) => ({ Id, Amount: 2 }))))).toEqual([true, 'NOT_FOUND']);
  expect(await deals.retrieve(['nobody', id])).toMatchObject([null, { Name: 'a', Amount: 2 }]);
  await expect(deals.update(Array(201).fill({ Id: id }))).rejects.toMatchObject({ errorCode: 'EXCEEDED_ID_LIMIT' });
});

test('a delete that names no object takes only IDs that cannot be meant for another', async () => {
  const { hub, sf } = await startQuietShop();
  const [own, shared] = [randomUUID(), randomUUID()];
  await hub.publish([own, shared, '1'].map((id) => ({ id, fields: { Name: 'x' } })));
  await hub.publish(
    [shared, '2'].map((id) => ({ id, fields: {} })),
    'Account',
  );
  await sf.sobject('Opportunity').destroy(shared);
  const results = await sf.sobject('Opportunity').destroy([own, shared, '2', '3']);
  expect(codes(results)).toEqual([true, 'INVALID_ID_FIELD', 'INVALID_ID_FIELD', 'INVALID_CROSS_REFERENCE_KEY']);
  expect(await sf.sobject('Account').count()).toBe(2);
  expect(codes(await connect(hub.url, SECRETS.crm).sobject('Opportunity').destroy(['1']))).toEqual([true]);
});

test('a key that is still being indexed finds its records all the same', async () => {
  const { hub, sf } = await startQuietShop();
  await hub.process(
    Array.from({ length: 9000 }, (_, n) => ({ id: `line-${n}`, fields: { Product__c: `P${n}` } })),
    'Line__c',
  );
  const Line__c = { ...OBJECTS.Line__c, keys: { product: { fields: ['Product__c'] } } };
  await hub.reload(shop('http://127.0.0.1:9/', {}, { rules: {}, objects: { ...OBJECTS, Line__c } }));
  const [read, upserted] = await Promise.all([
    hub.get(`${REST}/sobjects/Line__c/Product__c/P999`),
    sf.sobject('Line__c').upsert({ Product__c: 'P999' }, 'Product__c'),
  ]);
  expect([read.Id, upserted.id]).toEqual(['line-999', 'line-999']);
});

test('a client reads what it may subscribe to, and writes what it may publish', async () => {
  const { hub } = await startQuietShop();
  const crm = connect(hub.url, SECRETS.crm);
  const { id } = await crm.sobject('Opportunity').create({ Name: 'x' });
  await expect(crm.sobject('Opportunity').retrieve(id)).rejects.toThrow('clients.crm.subscribe');
  await expect(crm.sobject('Account').create({})).rejects.toThrow('clients.crm.publish');
});

test('a field that the hub does not know is left out, and matches no condition', async () => {
  const { hub, sf } = await startQuietShop();
  await hub.publish({ id: 'deal', change: 'update', fields: { Amount: 5, IsWon: null } });
  expect(await sf.sobject('Opportunity').retrieve('deal')).toEqual({
    attributes: expect.anything(),
    Id: 'deal',
    Amount: 5,
    IsWon: null,
  });
  const found = async (where: string) => (await sf.query(`SELECT Id FROM Opportunity WHERE ${where}`)).totalSize;
  const conditions = ['Name = null', "NOT Name = 'x'", 'Account.Name = null', "Name = 'x' OR Amount = 5"];
  expect(await Promise.all(conditions.map(found))).toEqual([0, 0, 0, 1]);
});
