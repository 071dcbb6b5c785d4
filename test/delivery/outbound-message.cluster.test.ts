import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { CHANGE_TYPE, REPLAY_ID } from '../../src/config/destination.ts';
import { envelopeWriter } from '../../src/delivery/outbound-message/envelope.ts';
import { wsdlFor } from '../../src/delivery/outbound-message/wsdl.ts';
import { AWKWARD_VALUES, destinationWith, notification, SENDER } from '../support/outbound-messages.ts';

const ENVELOPE_SCHEMA = `<schema xmlns="http://www.w3.org/2001/XMLSchema" elementFormDefault="qualified"
    targetNamespace="http://schemas.xmlsoap.org/soap/envelope/">
  <import namespace="urn:enterprise.soap.sforce.com" schemaLocation="0.xsd"/>
  <import namespace="urn:sobject.enterprise.soap.sforce.com" schemaLocation="1.xsd"/>
  <import namespace="http://soap.sforce.com/2005/09/outbound" schemaLocation="2.xsd"/>
  <element name="Envelope"><complexType><sequence>
    <element name="Body"><complexType><sequence><any processContents="strict"/></sequence></complexType></element>
  </sequence></complexType></element>
</schema>`;

/** What libxml2 says of a batch's envelope, given the schemas in the destination's WSDL. */
function verdictOn(destination, batch) {
  const cwd = mkdtempSync(join(tmpdir(), 'postrider-xsd-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const wsdl = wsdlFor(destination);
  const prefixes = wsdl.match(/xmlns:\w+="[^"]+"/g).join(' ');
  for (const [index, schema] of wsdl.match(/<schema .*?<\/schema>/gs).entries()) {
    writeFileSync(join(cwd, `${index}.xsd`), schema.replace('<schema', `<schema ${prefixes}`));
  }
  writeFileSync(join(cwd, 'envelope.xsd'), ENVELOPE_SCHEMA);
  const input = envelopeWriter(destination, SENDER)(batch);
  const { error, stderr } = spawnSync('xmllint', ['--nonet', '--noout', '--schema', 'envelope.xsd', '-'], {
    cwd,
    input,
  });
  if (error) throw error;
  return stderr.toString().trim();
}

const batch = [...AWKWARD_VALUES, { Amount: 1e-7 }, { Amount: 12_500_000 }, {}].map((values, seq) =>
  notification(seq, values),
);

test.each([
  ['every type of field', {}],
  ['no fields', { types: {} }],
  ['ReplayId and ChangeType', { extraFields: [REPLAY_ID, CHANGE_TYPE] }],
  ['an idField that is sometimes null', { idField: 'AccountId', idStyle: 'salesforce' }],
])("an envelope with %s is valid against the WSDL's schemas", (_, settings) => {
  expect(verdictOn(destinationWith(settings), batch)).toBe('- validates');
});

test('with id: salesforce the schemas take only IDs of 18 characters', () => {
  const destination = destinationWith({ idStyle: 'salesforce' });
  expect(verdictOn(destination, [notification(1, {}, { record: '0065w000000TSwMAAW' })])).toBe('- validates');
  expect(verdictOn(destination, [notification(1, {})])).toContain('fails to validate');
});
