import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadConfig, parseConfig } from '../../src/config/load.ts';
import { certificate, pemFiles } from '../support/certificates.ts';
import { scratchFolder } from '../support/configs.ts';

const GOOD = `clients:
  crm: { secret: "\${SECRET}", publish: [opportunity] }
objects:
  Opportunity:
    fields:
      Name: { type: text, required: true }
      Amount: number
    keys:
      name: { fields: [name] }
events:
  Won__e:
    fields: { Name__c: text }
destinations:
  erp:
    type: outbound-message
    url: https://erp.example.com/listener
    object: Opportunity
    fields: [Id, Name]
rules:
  won:
    object: Opportunity
    on: becomes-true
    when: Amount > 0
    send: [erp]
`;

const load = (text: string, env = { SECRET: '0123' }) => parseConfig(text, '/etc/hub/postrider.yaml', env);

test('what is left out has a safe default', () => {
  const config = load(GOOD);
  expect(config).toMatchObject({
    listen: { host: '127.0.0.1', port: 8080 },
    dataDir: '/etc/hub/data',
    retention: { events: 72 * 3_600_000 },
  });
  expect(config.clients).toMatchObject([
    { secret: '0123', admin: false, publish: new Set(['Opportunity']), subscribe: new Set() },
  ]);
  expect(config.channels.get('Opportunity')?.keys).toMatchObject([{ fields: ['Name'], onDuplicate: 'hold' }]);
  expect(config.destinations.get('erp')).toMatchObject({
    batchSize: 100,
    timeout: 60_000,
    retry: { first: 15_000, max: 3_600_000, deadline: 86_400_000 },
  });
});

test('a value from the environment stays a value', () => {
  const SECRET = 'a",admin:true,x:"';
  expect(load(GOOD, { SECRET }).clients).toMatchObject([{ secret: SECRET, admin: false }]);
});

test('a file with a byte-order mark, CR LF and empty sections loads the same', () => {
  expect(load(`\uFEFF${GOOD}sources:\n`.replaceAll('\n', '\r\n')).rules[0].when?.source).toBe('Amount > 0');
});

test.each([
  ['latin1', 23],
  ['utf16le', 1],
] as const)('a file saved as %s is refused, not misread', (encoding, line) => {
  const file = join(scratchFolder(), 'postrider.yaml');
  const mark = encoding === 'latin1' ? '' : '\uFEFF';
  writeFileSync(file, mark + GOOD.replace('Amount > 0', 'Name = "Müller"'), encoding);
  expect(() => loadConfig(file, { SECRET: 'a' })).toThrow(`:${line}: This is not UTF-8`);
});

test('hundreds of entries may share an anchor, but aliases may not multiply', () => {
  const twins = Array.from({ length: 300 }, (_, index) => `  won${index}: { <<: *won }\n`).join('');
  expect(load(GOOD.replace('  won:', '  won: &won') + twins).rules).toHaveLength(301);
  const levels = Array.from({ length: 9 }, (_, index) => `a${index + 1}: &a${index + 1} [${`*a${index}, `.repeat(9)}]`);
  expect(() => load(`a0: &a0 x\n${levels.join('\n')}`)).toThrow(/Excessive alias count/);
});

test("a source's secret goes beyond loopback without TLS only if the config says so", () => {
  const source = (more: string) =>
    load(
      `${GOOD}sources:\n  up: { type: salesforce, loginUrl: "http://hub.example.com", clientId: a, clientSecret: b${more} }`,
    );
  expect(() => source('')).toThrow(/sources\.up\.loginUrl: Credentials would travel unprotected/);
  expect(source(', tls: false').sources.all).toHaveLength(1);
});

test('a file that is not a certificate is refused as the authority for callers', async () => {
  const own = await certificate('hub');
  const tls = JSON.stringify(pemFiles({ ...own, ca: own.key }));
  expect(() => load(`${GOOD}listen: { tls: ${tls} }`)).toThrow(/listen\.tls\.ca: The file must hold a certificate/);
});

describe('a mistake is given with its line, its key and the likely fix', () => {
  test.each<[string, string, RegExp]>([
    ['destinations:', 'destination:', /:13: destination: Unknown setting\. Did you mean destinations\?/],
    [
      '    url:',
      '    ulr:',
      /:14: destinations\.erp\.url: Is required\.\n.*:16: destinations\.erp\.ulr: .*Did you mean url\?/,
    ],
    ['Amount: number', 'Amount: numbr', /:7: objects\.Opportunity\.fields\.Amount\.type: .*Did you mean number\?/],
    ['Amount: number', 'name: number', /:7: .*Differs from Name only in letter case/],
    ['Amount: number', 'Amount: number\n      Id: id', /:8: .*The hub supplies Id/],
    ['Amount: number', 'Amount: number\n      My Field: text', /:8: .*starts with a letter/],
    ['[Id, Name]', '[Id, Nmae]', /:18: destinations\.erp\.fields\[1\]: .*Did you mean Name\?/],
    ['[Id, Name]', '[Name]\n    timeout: 60', /:19: destinations\.erp\.timeout: .*with a unit/],
    ['[Id, Name]', '[Name]\n    retry: { deadline: 8d }', /:19: .*at most 7d/],
    ['[Id, Name]', '[Name]\n    batchSize: 500', /:19: .*from 1 to 100/],
    ['Amount > 0', '!ISBLANK(Name) && Amount > 0', /:23: YAML reads a leading ! as a tag/],
    ['Amount > 0', '! ISBLANK(Name)', /:23: YAML reads a leading ! as a tag/],
    ['Amount > 0', '*abc', /:23: No anchor above has this name/],
    ['{SECRET}', '{SECRET:-changeme}', /:2: clients\.crm\.secret: A variable takes no default/],
    ['rules:', '---\nrules:', /:19: A second document starts here/],
    ['send: [erp]', 'publish: { event: Order__e }', /:24: .*no event named Order__e\. (?!.*Opportunity)/],
    ['send: [erp]', 'publish: { event: Opportunity }', /:24: .*Opportunity is an object/],
    ['https://erp', 'erp', /:16: .*starts with http/],
    ['send: [erp]', 'send: [epr]', /:24: rules\.won\.send\[0\]: .*Did you mean erp\?/],
    ['    send: [erp]\n', '', /:20: rules\.won: This rule does nothing/],
    ['Amount > 0', 'Amount > "0"', /:23: rules\.won\.when: At character \d+: .*\n +Amount > "0"\n +\^/],
    ['    when: Amount > 0\n', '', /:22: .*becomes-true needs a when/],
    ['on: becomes-true', 'on: [change, delete]', /:18: .*Add ChangeType/],
    ['on: becomes-true', 'on: update', /:22: .*Choose from create, change/],
    [
      'send: [erp]',
      'publish: { event: Won__e, fields: { Name__c: Amount } }',
      /:24: rules\.won\.publish\.fields\.Name__c: /,
    ],
    [
      'send: [erp]',
      'send: [erp]\n  loop: { object: Won__e, publish: { event: Won__e } }',
      /:25: .*for ever: Won__e → rule:loop → Won__e/,
    ],
    ['SECRET}', 'OTHER}', /:2: clients\.crm\.secret: The environment variable OTHER is not set/],
    ['objects:', '  erp: { secret: "0123" }\nobjects:', /:3: .*crm has the same secret/],
    ['objects:', 'listen: { host: 0.0.0.0 }\nobjects:', /:2: .*at least 16 characters/],
    ['objects:', 'database: postgres://db/hub\nobjects:', /:3: database: .*Add kafka/],
    ['objects:', 'kafka: { brokers: [kafka] }\nobjects:', /:3: kafka\.brokers\[0\]: .*host:port/],
    [
      'objects:',
      'kafka: { brokers: [k:1], tls: { ca: none.pem } }\nobjects:',
      /:3: kafka\.tls\.ca: Cannot read .*\/etc\/hub\/none\.pem/,
    ],
    ['      Amount', '\tAmount', /:7: .*Indent with spaces/],
  ])('%j as %j', (from, to, expected) => {
    expect(() => load(GOOD.replace(from, to))).toThrow(expected);
  });

  test('an empty file has no anonymous access', () => {
    expect(() => load('')).toThrow(/:1: clients: Name at least one client/);
  });

  test('a syntax error does not quote a secret', () => {
    expect(() => load('clients:\n  crm: { secret: "hush-hush }\n')).toThrow(/^(?!.*hush).*:\d: /s);
  });
});
