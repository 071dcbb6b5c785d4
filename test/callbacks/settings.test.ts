import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { parseConfig } from '../../src/config/load.ts';
import { shop } from './shop.ts';

const LOCAL = 'http://localhost:9000/';
const load = (settings: object) => parseConfig(stringify(settings), 'postrider.yaml');
const withErp = (more: object, callback = {}) => {
  const settings = shop(LOCAL, callback);
  const { erp } = settings.destinations;
  return { ...settings, destinations: { erp, second: { ...erp, ...more } } };
};

test.each([
  ['a listener on plain HTTP', shop('http://erp.example/'), 'never sent over plain HTTP'],
  ['a name that only starts like loopback', shop('http://127.0.0.1.example/'), 'never sent over plain HTTP'],
  ['a plain publicUrl', shop(LOCAL, {}, { publicUrl: 'http://hub.example' }), 'to http://hub.example over plain HTTP'],
  ['a plain address to listen on', shop(LOCAL, {}, { listen: { host: '192.0.2.1' } }), 'Set an https:// publicUrl'],
  ['an unknown object', shop(LOCAL, { read: ['Oportunity'] }), 'Did you mean Opportunity?'],
  ['an unknown client', shop(LOCAL, { client: 'nobody' }), 'There is no client named nobody'],
  ['no rights', shop(LOCAL, { read: [], write: [] }), 'Name the objects'],
  ['an Id that is not the record’s', withErp({ idField: 'OrderNumber__c' }), 'With idField'],
  ['one client that writes for two destinations', withErp({}, { client: 'erp' }), 'writes Opportunity for erp too'],
])('a callback with %s is refused at load', (_, settings, message) => {
  expect(() => load(settings)).toThrow(message);
});

test('a callback is good over HTTPS, and over plain HTTP for a listener that logs in', () => {
  const secure = load(shop('https://erp.example/', { read: 'opportunity' }, { publicUrl: 'https://hub.example' }));
  expect(secure.destinations.get('erp')).toMatchObject({
    callback: { read: new Set(['Opportunity']), validFor: 7_200_000 },
  });
  expect(load(shop('http://erp.example/', { client: 'ERP' })).destinations.get('erp')).toMatchObject({
    callback: { client: 'erp' },
  });
});
