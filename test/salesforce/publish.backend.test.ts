import { expect, test } from 'vitest';
import { SECRETS } from '../support/configs.ts';
import { startTestHub } from '../support/test-hub.ts';
import { as, EVENT, logIn, REST, range, SETTINGS } from './site.ts';

const ONE = `${REST}/sobjects/${EVENT}`;
const record = (fields, type = EVENT) => ({ attributes: { type }, ...fields });
const post = (referenceId, body, url = ONE) => ({ method: 'POST', url, referenceId, body });
const codesOf = (results) => results.map(({ errors }) => errors[0].statusCode);

async function logged(hub) {
  await hub.idle();
  return (await hub.get(`/v1/events/${EVENT}`)).events.map(({ fields }) => fields);
}

test('an event is published once under its EventUuid, with names in any case', async () => {
  const hub = await startTestHub(SETTINGS);
  for (const path of [ONE, `${ONE.toLowerCase()}/`]) {
    expect(await hub.request('POST', path, { number__c: 1, EventUuid: 'mine' })).toMatchObject({
      status: 201,
      json: { success: true, errors: [{ statusCode: 'OPERATION_ENQUEUED', message: 'mine', fields: [] }] },
    });
  }
  expect(await logged(hub)).toEqual([{ Number__c: 1 }]);
});

test("a bad event is refused under Salesforce's code, and nothing is stored", async () => {
  const hub = await startTestHub(SETTINGS);
  for (const [method, path, body, status, errorCode] of [
    ['POST', ONE, { Number__c: 1, Nope: 1 }, 400, 'INVALID_FIELD'],
    ['POST', ONE, {}, 400, 'REQUIRED_FIELD_MISSING'],
    ['POST', ONE, { Number__c: 'one' }, 400, 'INVALID_TYPE_ON_FIELD_IN_RECORD'],
    ['POST', ONE, { Number__c: 1, Note__c: 'x'.repeat(2 ** 20) }, 400, 'STRING_TOO_LONG'],
    ['POST', ONE, '{', 400, 'JSON_PARSER_ERROR'],
    ['POST', ONE, [], 400, 'JSON_PARSER_ERROR'],
    ['POST', `${REST}/sobjects/Nope__e`, {}, 404, 'NOT_FOUND'],
    ['POST', `${REST}/sobjects/%E0`, {}, 404, 'NOT_FOUND'],
    ['DELETE', ONE, undefined, 405, 'METHOD_NOT_ALLOWED'],
    ['POST', `${REST}/composite/sobjects`, { records: range(1, 201) }, 400, 'EXCEEDED_ID_LIMIT'],
    ['POST', `${REST}/composite`, { compositeRequest: range(1, 26) }, 400, 'JSON_PARSER_ERROR'],
  ]) {
    expect(await hub.request(method, path, body)).toMatchObject({ status, json: [{ errorCode }] });
  }
  const refused = await hub.request('POST', ONE, { Number__c: 1 }, as(SECRETS.erp));
  expect(refused).toMatchObject({ status: 403, json: [{ errorCode: 'INSUFFICIENT_ACCESS' }] });
  expect(await logged(hub)).toEqual([]);
});

test('a collection publishes its good events, or under allOrNone all or none', async () => {
  const hub = await startTestHub(SETTINGS);
  const records = [record({ Number__c: 1 }), record({}), record({}, 'Nope'), record({ Number__c: 2 })];
  const send = async (allOrNone) => codesOf(await hub.post(`${REST}/composite/sobjects`, { allOrNone, records }));
  const around = (code) => [code, 'REQUIRED_FIELD_MISSING', 'INVALID_TYPE', code];
  expect(await send(true)).toEqual(around('ALL_OR_NONE_OPERATION_ROLLED_BACK'));
  expect(await send(false)).toEqual(around('OPERATION_ENQUEUED'));
  expect(await logged(hub)).toEqual([{ Number__c: 1 }, { Number__c: 2 }]);
});

test('a composite request runs its parts in order, with references to earlier results', async () => {
  const hub = await startTestHub(SETTINGS);
  const compositeRequest = [
    { method: 'GET', url: `${ONE}/describe`, referenceId: 'type' },
    post('first', { Number__c: 1, Note__c: 'has @{type.fields[0].name}' }, `${REST}/sobjects/@{type.name}`),
    post('broken', { Number__c: 2, Note__c: '@{type.constructor}' }),
    post('many', { records: [record({ Number__c: 3 })] }, `${REST}/composite/sobjects`),
    post('nested', { compositeRequest: [] }, `${REST}/composite`),
  ];
  const { compositeResponse } = await hub.post(`${REST}/composite`, { compositeRequest });
  expect(compositeResponse).toMatchObject([
    { referenceId: 'type', httpStatusCode: 200 },
    { httpStatusCode: 201, httpHeaders: { Location: expect.stringContaining(ONE) } },
    { httpStatusCode: 400, body: [{ errorCode: 'PROCESSING_HALTED' }] },
    { httpStatusCode: 200, body: [{ success: true }] },
    { httpStatusCode: 404 },
  ]);
  expect(await logged(hub)).toEqual([{ Number__c: 1, Note__c: 'has ReplayId' }, { Number__c: 3 }]);
});

test('under allOrNone a composite request publishes all or none, and refuses what it could not undo', async () => {
  const hub = await startTestHub(SETTINGS);
  const send = (...compositeRequest) => hub.request('POST', `${REST}/composite`, { allOrNone: true, compositeRequest });
  const good = post('good', { Number__c: 1 });
  expect((await send(good, post('bad', {}))).json.compositeResponse).toMatchObject([
    { httpStatusCode: 400, body: [{ errorCode: 'PROCESSING_HALTED' }] },
    { httpStatusCode: 400, body: [{ errorCode: 'REQUIRED_FIELD_MISSING' }] },
  ]);
  const write = post('write', { Name: 'Deal' }, `${REST}/sobjects/Opportunity`);
  expect((await send(write, good)).json[0].message).toContain('write is not the last. Nothing was done.');
  expect(await logged(hub)).toEqual([]);
  await send(good, post('also', { Number__c: 2 }));
  expect(await logged(hub)).toEqual([{ Number__c: 1 }, { Number__c: 2 }]);
});

test('jsforce is told of the versions and the limits, and of only the channels that it may use', async () => {
  const hub = await startTestHub(SETTINGS);
  const erp = await logIn(hub.url, 'erp');
  const versions = (await hub.request('GET', '/services/data', undefined, { authorization: '' })).json;
  expect(versions.at(-1)).toEqual({ label: "Spring '26", url: REST, version: '66.0' });
  expect(versions.find(({ version }) => version === '50.0').label).toBe("Winter '21");
  expect(await erp.limits()).toHaveProperty('DailyDeliveredPlatformEvents.Remaining');

  expect((await erp.describeGlobal()).sobjects.map(({ name }) => name)).toEqual(['Opportunity', EVENT]);
  const { fields, createable } = await erp.describe(EVENT);
  expect(createable).toBe(false);
  expect(fields).toContainEqual(expect.objectContaining({ name: 'Number__c', type: 'long', nillable: false }));
  await expect(erp.describe('Employee__c')).rejects.toMatchObject({ errorCode: 'NOT_FOUND' });
  const schema = await erp.request('/sobjects/OpportunityChangeEvent/eventSchema?payloadFormat=COMPACT');
  expect(schema.fields).toContainEqual({ name: 'Amount', type: ['null', 'double'], default: null });
});
