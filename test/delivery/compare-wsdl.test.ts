import { expect, test } from 'vitest';
import { REPLAY_ID } from '../../src/config/destination.ts';
import { compareWithWsdl } from '../../src/delivery/outbound-message/compare-wsdl.ts';
import { wsdlFor } from '../../src/delivery/outbound-message/wsdl.ts';
import { destinationWith } from '../support/outbound-messages.ts';

/** A contract whose record has these element declarations, written as `name type`, with `!` for a required one. */
function contract(fields, settings = {}) {
  const elements = fields.map((field) => {
    const [name, type, required] = field.split(' ');
    return `<element name="${name}" ${required ? '' : 'minOccurs="0" '}type="${type}"/>`;
  });
  return wsdlFor(destinationWith({ types: { X: 'text' }, ...settings })).replace(
    /<element name="X".*/,
    elements.join(''),
  );
}

/** All but the note on the sender, which every comparison has. */
function differences(settings, wsdl) {
  return compareWithWsdl(destinationWith(settings), wsdl)
    .map(({ level, message }) => `${level}: ${message}`)
    .filter((line) => !line.includes('ActionId'));
}

const like = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

test('a destination differs from its own WSDL only in what no WSDL says', () => {
  const destination = destinationWith({ extraFields: [REPLAY_ID] });
  expect(compareWithWsdl(destination, wsdlFor(destination))).toEqual([
    { level: 'note', message: expect.stringMatching(/04k5w000000TSwMAAW.*organizationId, destinations.erp.actionId/) },
  ]);
});

test('a byte order mark, CR LF and prefixes on the schema change nothing', () => {
  const saved = `\uFEFF\n${wsdlFor(destinationWith())}`
    .replaceAll('\n', '\r\n')
    .replace(/<(\/?)(schema|element|complexType|extension)/g, '<$1xsd:$2');
  expect(differences({}, saved)).toEqual([]);
});

test.each([
  ['text', 'xsd:double', [/^error: .*type number in objects.Opportunity.fields/]],
  ['number', 'xsd:int', [/^error: .*type integer/]],
  ['datetime', 'xsd:date', [/^error: .*type date /]],
  ['integer', 'xsd:int', [/^note: .*32 bits/]],
  ['integer', 'xsd:double', [/^warning: .*rounds/]],
  ['number', 'xsd:string', [/^warning: .*1.0E7/]],
  ['id', 'ent:ID', [/^note: .*18 characters/]],
  ['text', 'ent:ID', [/^warning: .*18 characters/]],
  ['text', 'xsd:time', [/^note: .*valid time/]],
  ['id', 'xsd:string', []],
])('%s against %s', (type, theirs, expected) => {
  expect(differences({ types: { A: type } }, contract([`A ${theirs}`]))).toEqual(like(...expected));
});

test('fields that are missing, extra, misspelt, required or out of order are each named, worst first', () => {
  const wsdl = contract([
    'Name xsd:string !',
    'Amount xsd:double',
    'Zip__c xsd:string',
    'Tax__c xsd:double',
    'ReplayId xsd:long',
  ]);
  expect(differences({ types: { Name: 'text', Amount: 'number', zip__c: 'text', Extra__c: 'text' } }, wsdl)).toEqual(
    like(
      /^error: zip__c is spelt Zip__c/,
      /^error: Extra__c is sent but .* destinations.erp.fields/,
      /^warning: The listener requires Name.*required: true/,
      /^warning: .*Add "Tax__c: number" to objects.Opportunity.fields/,
      /^warning: The listener expects ReplayId.*Add it to destinations.erp.fields/,
      /^warning: .*another order.*Amount, Name/,
    ),
  );
});

test('a listener that wants 18-character IDs needs id: salesforce or an idField', () => {
  const wsdl = wsdlFor(destinationWith({ idStyle: 'salesforce' }));
  expect(differences({}, wsdl)).toEqual(
    like(/^error: .*id: salesforce in objects.Opportunity.*destinations.erp.idField/),
  );
  expect(differences({ idStyle: 'salesforce' }, wsdl)).toEqual(like(/^note: Records are sent under their own ID/));
  expect(differences({ idField: 'AccountId' }, wsdl)).toEqual(
    like(/^warning: A record without AccountId/, /^note: AccountId is sent as Id.*18/),
  );
});

test('another object, a smaller batch and another address are named, without the secrets of either URL', () => {
  const wsdl = wsdlFor(destinationWith({ object: 'Order' }))
    .replace('"100"', '"10"')
    .replace('/listener', '/old?key=hunter2');
  const found = differences({ url: 'http://127.0.0.1/new?key=hunter2' }, wsdl);
  expect(found).toEqual(
    like(/^error: .*expects Order.*erp.object/, /^error: .*batchSize to 10/, /^note: .*\/old.*\/new/),
  );
  expect(String(found)).not.toContain('hunter2');
});

test.each(['', 'hello', '<definitions/>', contract([]).replace('type="ens:Opportunity"', 'type="ens:Elsewhere"')])(
  'anything but the WSDL of an outbound message is one error: %#',
  (wsdl) => expect(differences({}, wsdl)).toEqual(like(/^error: The file is not the WSDL/)),
);
