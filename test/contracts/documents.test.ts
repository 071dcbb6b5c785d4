import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import asyncApiSpecs from '@asyncapi/specs';
import { Validator } from '@seriousme/openapi-schema-validator';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { rowsUnder } from '../../scripts/contracts/configuration.ts';
import { generatedFiles } from '../../scripts/contracts/files.ts';
import { parseConfig } from '../../src/config/load.ts';
import { ROOT } from '../support/markdown.ts';
import { contract, editorFaults, messageFaults, openApiFaults } from './validators.ts';

test.each(generatedFiles())('%s agrees with the code', (path, text) => {
  expect(readFileSync(join(ROOT, path), 'utf8') === text, 'Run: npm run contracts').toBe(true);
});

test('the OpenAPI document is valid, and its sample event fits it', async () => {
  const validator = new Validator();
  expect(await validator.validate(contract('openapi.json'))).toEqual({ valid: true });
  expect(() => validator.resolveRefs()).not.toThrow();
  expect(openApiFaults(['components', 'schemas', 'Event'], contract('samples/publish.json'))).toEqual([]);
});

test('the AsyncAPI document is valid, and its examples fit it', () => {
  const document = contract('asyncapi.json');
  const ajv = new Ajv({ strict: false, meta: false, validateSchema: false, validateFormats: false });
  ajv.validate(asyncApiSpecs.schemas[document.asyncapi], document);
  expect(ajv.errors).toBeNull();
  for (const [name, { examples = [] }] of Object.entries(document.components.messages)) {
    for (const { payload } of examples) expect(messageFaults(name, payload), name).toEqual([]);
  }
});

test('every setting has a meaning', () => {
  expect(rowsUnder().flatMap(({ path, meaning }) => (meaning ? [] : [path]))).toEqual([]);
});

test('an editor accepts the shorthands, variables and bare values that the hub accepts', () => {
  const yaml = `
listen: { port: "\${PORT}", proxies: 10.0.0.1 }
kafka: { brokers: "a:1, b:2", tls: true, sasl: { mechanism: SCRAM-SHA-256, username: 17, password: null } }
retention: { events: "\${HOURS}h" }
clients:
  ops: { secret: 1234567890123456, admin: "TRUE" }
  crm: { secret: another-long-secret, publish: Deal, readOnly: "\${NO}" }
objects:
  Deal: { id: "\${STYLE}", fields: { Name: text, Amount: "\${TYPE}" }, keys: { name: { fields: Name } } }
events:
destinations:
  erp: &erp { url: "https://\${HOST}/", object: Deal, batchSize: "10", maxReplySize: 64kb, tls: true }
  twin: { <<: *erp, headers: { X-Count: 5 } }
  hook: { type: "\${KIND}", url: "http://example.com", tls: false, body: "" }
rules:
  all: { object: Deal, on: create, when: TRUE, send: erp }
sources:
  org: { type: salesforce, loginUrl: "https://example.com", clientId: a, clientSecret: b, apiVersion: 66.0, tls: false,
         channels: Deal, objects: { Deal: } }
warehouse:
  type: duckdb
  audit: { schedule: off, tables: { A: , B: { keys: { one: X, two: [X, Y] } } } }
`;
  const env = { PORT: '1', HOURS: '5', NO: 'false', STYLE: 'uuid', TYPE: 'number', HOST: 'a', KIND: 'webhook' };
  expect(parseConfig(yaml, 'postrider.yaml', env).listen.port).toBe(1);
  expect(editorFaults(yaml)).toEqual([]);
});

test.each([
  'listen: { prot: 1 }',
  'listen: { port: 70000 }',
  'retention: { events: soon }',
  'clients: { ops: { admin: true } }',
  'objects: { Deal: { fields: { Name: txt } } }',
  'destinations: { erp: { url: "http://a", object: Deal, method: PUT } }',
])('an editor underlines %s', (yaml) => {
  expect(editorFaults(yaml)).not.toEqual([]);
});
