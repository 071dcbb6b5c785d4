import { expect, test } from 'vitest';
import { runCli } from '../support/cli.ts';
import { orders } from '../support/configs.ts';
import { scriptedServer } from '../support/http-server.ts';
import { startListener } from '../support/recording-listener.ts';
import { startTestHub } from '../support/test-hub.ts';

test('a sample goes out under a new ID, both sides are shown, and nothing is queued', async () => {
  const listener = await startListener();
  const hub = await startTestHub(orders(listener.url));
  const { code, stdout } = await runCli(['destinations', 'test', 'erp', '--id', 'o1', '--set', 'name=A=B'], { hub });
  expect(stdout).toMatch(
    /^Request\n {2}POST http.*<sf:Name>A=B<.*\nReply\n {2}200 OK.*<Ack>true.*erp took the sample/s,
  );
  expect(code).toBe(0);

  await hub.post('/v1/destinations/erp/test');
  expect(listener.accepted[0].fields).toMatchObject({ Id: 'o1', Amount: '1.5' });
  expect(listener.accepted[1].id).not.toBe(listener.accepted[0].id);
  expect(await hub.destination()).toMatchObject({ pending: 0, delivered: 0 });
});

test("a webhook's secrets are in no log, answer or output, though its reply quotes them", async () => {
  const { url } = await scriptedServer((response, { url, headers, body }) =>
    response.writeHead(400, { 'set-cookie': 's3cret' }).end(`${url} ${headers.authorization} ${body}`),
  );
  const erp = {
    type: 'webhook',
    auth: { type: 'bearer', token: 's3cret-token' },
    body: '{"routing_key": "s3cret-key", "text": "{{Name}}"}',
  };
  const hub = await startTestHub(orders(`${url}/hooks/s3cret?sig=s3cret-query`, { erp }));
  await hub.process({ fields: { Name: 'A' } });
  await hub.until({ address: `${url}/***`, lastError: { code: 'http-error' } });
  const message = await hub.get(`/v1/messages/${(await hub.messages())[0].id}`);
  const { code, stdout } = await runCli(['destinations', 'test', 'erp'], { hub });

  expect(code).toBe(1);
  expect(stdout).toContain('erp did not take the sample (http-error). The listener answered 400');
  expect(JSON.stringify(message)).toContain('routing_key');
  expect(JSON.stringify([stdout, message, hub.logs, await hub.get('/v1/status')])).not.toContain('s3cret');
});

test('a wrong name or value is refused, and an org is sent no made-up value', async () => {
  const { url, requests } = await scriptedServer((response) => response.end());
  const login = { type: 'salesforce', url: undefined, loginUrl: url, clientId: 'a', clientSecret: 'b' };
  const hub = await startTestHub(orders(url, { erp: { ...login, fields: 'Amount' } }));
  const detail = async (name, body = {}) =>
    (await hub.request('POST', `/v1/destinations/${name}/test`, body)).json.detail;
  expect(await detail('erq')).toContain('Did you mean erp?');
  expect(await detail('erp')).toContain('Give Id, Amount.');
  expect(await detail('erp', { id: 'o1', fields: { Amount: 'lots' } })).toContain('Amount must be a number');
  expect(requests).toEqual([]);
});

test('a SessionId is hidden in the request that is shown, and in a reply that quotes it', async () => {
  const sessionIn = (body) => /<SessionId>(.+)<\/SessionId>/.exec(body)[1];
  const { url, requests } = await scriptedServer((response, { body }) =>
    response.writeHead(500).end(`Bad session ${sessionIn(body)}`),
  );
  const hub = await startTestHub(orders(url, { erp: { callback: { read: ['Opportunity'] } } }));
  const result = await hub.post('/v1/destinations/erp/test');
  expect(result.reply).toContain('Bad session ***');
  expect(JSON.stringify(result)).not.toContain(sessionIn(requests[0].body));
});
