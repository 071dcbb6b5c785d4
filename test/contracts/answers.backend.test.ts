import { expect, test } from 'vitest';
import { orders, SECRETS } from '../support/configs.ts';
import { eventually } from '../support/eventually.ts';
import { scriptedServer } from '../support/http-server.ts';
import { startListener } from '../support/recording-listener.ts';
import { startTestHub } from '../support/test-hub.ts';
import { contract, messageFaults, openApiFaults } from './validators.ts';

const { paths } = contract('openapi.json');

/** A hub with a delivery, a failure, a duplicate and a set-aside event, so that few lists are empty. */
async function busyHub() {
  const listener = await startListener((batch) => (batch[0].fields.Name === 'Refused' ? 'nack' : 'ack'));
  const hooks = await scriptedServer((response) => response.end());
  const settings = orders(listener.url, {
    erp: { batchSize: 1 },
    rule: { send: ['erp', 'hook'] },
    warehouse: { type: 'duckdb', mirror: { objects: ['Opportunity'] } },
  });
  settings.destinations.hook = { type: 'webhook', url: hooks.url, object: 'Opportunity' };
  const hub = await startTestHub(settings);
  await hub.process([
    { id: 'a', fields: { Name: 'Acme', Amount: 1.5, OrderNumber__c: '1' } },
    { id: 'b', fields: { Name: 'Twin', OrderNumber__c: '1' } },
    { id: 'c', fields: { Name: 'Refused' } },
    { id: 'c', change: 'create', fields: { Name: 'Again' } },
  ]);
  await eventually(async () => expect((await hub.messages('record=c&destination=erp'))[0].attempts).toBe(1));
  return { hub, hooks };
}

test("a hub's answers and refusals fit the OpenAPI document", async () => {
  const { hub } = await busyHub();
  const called = new Set();

  async function call(method: string, path: string, { status = 200, values = {}, query = '', body, headers } = {}) {
    const where = ['paths', path, method];
    if (body && status < 300) {
      expect(openApiFaults([...where, 'requestBody', 'content', 'application/json', 'schema'], body), path).toEqual([]);
    }
    const target = path.replace(
      /\{(\w+)\}/g,
      (_, name) => values[name] ?? (/destinations/.test(path) ? 'erp' : 'Opportunity'),
    );
    const answer = await hub.request(method.toUpperCase(), target + query, body, headers);
    expect(answer.status, `${path}: ${answer.text}`).toBe(status);
    const { responses } = paths[path][method];
    const shared = (responses[status] ?? responses.default).$ref?.split('/').slice(1);
    const type = answer.headers.get('content-type').split(';')[0];
    const schema = [...(shared ?? [...where, 'responses', status]), 'content', type, 'schema'];
    expect(openApiFaults(schema, answer.json ?? answer.text), `${method} ${path}`).toEqual([]);
    called.add(`${method} ${path}`);
    return answer.json;
  }

  await call('post', '/v1/events/{name}', { status: 202, body: [{ id: 7, fields: { Name: 'New' } }] });
  await call('post', '/v1/events/{name}', { status: 422, body: { fields: { Amount: 'much' } } });
  await call('post', '/v1/events/{name}', { status: 404, values: { name: 'Nothing' }, body: {} });
  await call('get', '/v1/status', { status: 401, headers: { authorization: 'Bearer wrong' } });
  await call('get', '/v1/status', { status: 403, headers: { authorization: `Bearer ${SECRETS.crm}` } });
  await call('get', '/v1/messages', { status: 400, query: '?state=lost' });
  await call('get', '/v1/sources/{name}/unread', { status: 404 });
  await call('get', '/v1/sources/{name}/loads/{object}', { status: 404 });
  called.delete('get /v1/status');
  called.delete('get /v1/messages');

  await call('post', '/v1/warehouse/mirror');
  await call('post', '/v1/unicity/audit');
  await call('post', '/v1/config/reload');
  await call('post', '/v1/destinations/{name}/test', { body: { fields: { Name: 'Sample' } } });
  await call('post', '/v1/destinations/{name}/send/{record}', { values: { record: 'a' } });
  await call('post', '/v1/messages/retry', { body: { destination: 'erp' } });
  const send = await call('post', '/v1/sends', { body: { destination: 'erp', where: 'TRUE' } });
  await call('get', '/v1/sends/{id}', { values: send });
  await call('post', '/v1/destinations/{name}/pause');
  await call('post', '/v1/destinations/{name}/resume');
  await call('get', '/v1/trace', { query: '?record=b' });
  for (const values of await hub.messages()) await call('get', '/v1/messages/{id}', { values });
  for (const values of await hub.findings()) await call('get', '/v1/unicity/findings/{id}', { values });
  for (const path in paths) if (paths[path].get && !called.has(`get ${path}`)) await call('get', path);
});

test("a hub's webhooks fit the AsyncAPI document", async () => {
  const { hooks } = await busyHub();
  await eventually(() => expect(hooks.requests.length).toBeGreaterThan(1));
  for (const { body } of hooks.requests) expect(messageFaults('webhook', JSON.parse(body))).toEqual([]);
});
