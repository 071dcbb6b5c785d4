import { expect, test } from 'vitest';
import { SECRETS } from '../support/configs.ts';
import { soap, startQuietShop } from './shop.ts';

async function start() {
  const { hub, sf } = await startQuietShop();
  const at = (letter: string) => (call: string, header?: string) =>
    soap(`${hub.url}/services/Soap/${letter}/47.0/00D000000000001`, SECRETS.ops, call, header);
  await hub.publish({ id: 'acme', fields: { Name: 'A & <B>' } }, 'Account');
  await hub.publish({ id: 'deal', fields: { Name: 'Kettles', Amount: 90, AccountId: 'acme' } });
  await hub.publish({ id: 'line', fields: { Quantity__c: 2, Opportunity__c: 'deal' } }, 'Line__c');
  return { hub, sf, partner: at('u'), enterprise: at('c') };
}

const QUERY =
  '<query><queryString>select name, id, iswon, account.name, (select quantity__c from lines__r) from opportunity</queryString></query>';
const children = (record: string) =>
  `<sf:Lines__r xsi:type="QueryResult"><done>true</done><queryLocator xsi:nil="true"/>${record}<size>1</size></sf:Lines__r>`;

test('the partner API gives what was selected, in that order', async () => {
  const { partner } = await start();
  const untyped = (tag: string, type: string, content: string) =>
    `<${tag} xsi:type="sf:sObject"><sf:type>${type}</sf:type>${content}</${tag}>`;
  expect((await partner(QUERY)).xml).toContain(
    untyped(
      'records',
      'Opportunity',
      '<sf:Id>deal</sf:Id><sf:Name>Kettles</sf:Name><sf:Id>deal</sf:Id><sf:IsWon xsi:nil="true"/>' +
        untyped('sf:Account', 'Account', '<sf:Id xsi:nil="true"/><sf:Name>A &amp; &lt;B&gt;</sf:Name>') +
        children(untyped('records', 'Line__c', '<sf:Id xsi:nil="true"/><sf:Quantity__c>2</sf:Quantity__c>')),
    ),
  );
});

test('the enterprise API gives typed records, in a WSDL’s order and without nulls', async () => {
  const { enterprise } = await start();
  expect((await enterprise(QUERY)).xml).toContain(
    '<records xsi:type="sf:Opportunity"><sf:Id>deal</sf:Id>' +
      '<sf:Account xsi:type="sf:Account"><sf:Id xsi:nil="true"/><sf:Name>A &amp; &lt;B&gt;</sf:Name></sf:Account>' +
      children('<records xsi:type="sf:Line__c"><sf:Id xsi:nil="true"/><sf:Quantity__c>2</sf:Quantity__c></records>') +
      '<sf:Name>Kettles</sf:Name></records>',
  );
  const call =
    '<retrieve><fieldList>Name, Amount</fieldList><sObjectType>Opportunity</sObjectType><ids>nobody</ids><ids>deal</ids></retrieve>';
  expect((await enterprise(call)).results).toEqual([null, { Id: 'deal', Amount: '90.0', Name: 'Kettles' }]);
});

test('an enterprise update takes XML Schema’s spellings, ignores empty elements and clears fieldsToNull', async () => {
  const { enterprise, sf } = await start();
  const update = (content: string) =>
    enterprise(`<update><sObjects xsi:type="s:Opportunity">${content}</sObjects></update>`);
  const { results } = await update(
    '<s:fieldsToNull>AccountId</s:fieldsToNull><s:Id>deal</s:Id><s:Amount> 1.25E7 </s:Amount>' +
      '<s:CloseDate>2027-01-31T00:00:00Z</s:CloseDate><s:IsWon>1</s:IsWon><s:Name xsi:nil="true"/>',
  );
  expect(results).toEqual([{ id: 'deal', success: 'true' }]);
  const changed = { Name: 'Kettles', AccountId: null, Amount: 12_500_000, CloseDate: '2027-01-31', IsWon: true };
  expect(await sf.sobject('Opportunity').retrieve('deal')).toMatchObject(changed);

  const refusal = async (content: string) => (await update(content)).results[0].errors.statusCode;
  expect(await refusal('<s:Amount>1</s:Amount>')).toBe('MISSING_ARGUMENT');
  expect(await refusal('<s:Id>nobody</s:Id>')).toBe('INVALID_CROSS_REFERENCE_KEY');
  expect(await refusal('<s:fieldsToNull>amount</s:fieldsToNull><s:Id>deal</s:Id><s:Amount>1</s:Amount>')).toBe(
    'INVALID_FIELD',
  );
  expect(await refusal('<s:Id>deal</s:Id><s:Account><s:Code__c>A</s:Code__c></s:Account>')).toBe('INVALID_FIELD');
});

test('jsforce creates, upserts and deletes by SOAP', async () => {
  const { sf } = await start();
  const [made, refused] = await sf.soap.create([{ type: 'Account', Code__c: 'A' }, { type: 'Acount' }]);
  expect(refused).toMatchObject({
    success: false,
    errors: [{ statusCode: 'INVALID_TYPE', message: expect.stringContaining('Account?') }],
  });
  const upserts = await sf.soap.upsert(
    'Code__c',
    ['a', 'B'].map((Code__c) => ({ type: 'Account', Code__c })),
  );
  expect(upserts).toMatchObject([
    { id: made.id, created: false },
    { success: true, created: true },
  ]);
  expect(await sf.soap.delete([made.id])).toMatchObject([{ id: made.id, success: true }]);
  expect(await sf.sobject('Account').count()).toBe(2);
});

test('AllOrNoneHeader holds back good records beside a bad one', async () => {
  const { partner, sf } = await start();
  const call = `<create>${['Account', 'Opportunity'].map((type) => `<sObjects><s:type>${type}</s:type></sObjects>`).join('')}</create>`;
  const { results } = await partner(call, '<AllOrNoneHeader><allOrNone>true</allOrNone></AllOrNoneHeader>');
  expect(results.map(({ errors }) => errors.statusCode)).toEqual([
    'ALL_OR_NONE_OPERATION_ROLLED_BACK',
    'REQUIRED_FIELD_MISSING',
  ]);
  expect(await sf.sobject('Account').count()).toBe(1);
});

test('queryMore goes on from a locator, and a query of an object with duplicates carries a warning', async () => {
  const { hub, partner } = await start();
  await hub.publish(Array(250).fill({ fields: { Code__c: 'same' } }), 'Account');
  const first = await partner(
    '<query><queryString>SELECT Id FROM Account</queryString></query>',
    '<QueryOptions><batchSize>200</batchSize></QueryOptions>',
  );
  expect(first.results[0]).toMatchObject({ done: 'false', size: '251', records: { length: 200 } });
  expect(first.headers.get('warning')).toContain('Duplicated data found on Account');
  const more = (locator: string) => partner(`<queryMore><queryLocator>${locator}</queryLocator></queryMore>`);
  expect((await more(first.results[0].queryLocator)).results[0]).toMatchObject({
    done: 'true',
    records: { length: 51 },
  });
  expect((await more('nonsense')).fault).toMatch(/^INVALID_QUERY_LOCATOR/);
});

test('describeSObject names the fields and the relationships', async () => {
  const { partner } = await start();
  const { results } = await partner('<describeSObject><sObjectType>opportunity</sObjectType></describeSObject>');
  expect(results[0].childRelationships).toEqual({
    childSObject: 'Line__c',
    field: 'Opportunity__c',
    relationshipName: 'Lines__r',
  });
  expect(results[0].fields.at(-1)).toMatchObject({
    name: 'AccountId',
    referenceTo: 'Account',
    relationshipName: 'Account',
  });
});
