import { createServer } from 'node:net';
import { expect, test } from 'vitest';
import { orders } from '../support/configs.ts';
import { transportWith } from '../support/destinations.ts';
import { eventually } from '../support/eventually.ts';
import { listenForTest } from '../support/http-server.ts';
import { startSmtpServer } from '../support/smtp-server.ts';
import { startTestHub } from '../support/test-hub.ts';

const mailing = (url, erp = {}) =>
  orders(url, {
    erp: { type: 'email', from: 'Hub <hub@example.com>', to: ['ann@example.com'], retry: { first: '20ms' }, ...erp },
  });
const refusal = (responseCode, message) => Object.assign(new Error(message), { responseCode });

test("a record's text stays text in the subject and the body", async () => {
  const { url, mails } = await startSmtpServer();
  const hub = await startTestHub(
    mailing(url, { cc: 'bo@example.com', subject: 'Won: {{Name}}', text: '{{Name}} for {{ amount }}' }),
  );
  const Name = 'Zoë\r\nBcc: eve@example.com\r\n.\r\n<b>{{Id}}</b>';
  await hub.process({ fields: { Name, Amount: '12345678901234567890.12' } });
  await hub.until({ delivered: 1, address: url });

  expect(mails).toHaveLength(1);
  expect(mails[0]).toMatchObject({
    recipients: ['ann@example.com', 'bo@example.com'],
    subject: 'Won: Zoë Bcc: eve@example.com . <b>{{Id}}</b>',
    messageId: `<${(await hub.messages('state=delivered'))[0].id}@example.com>`,
    html: false,
  });
  expect(mails[0].text.trimEnd()).toBe(`${Name.replaceAll('\r', '')} for 12345678901234567890.12`);
});

test('a destination with no object mails alerts', async () => {
  const { url, mails } = await startSmtpServer();
  const hub = await startTestHub({
    destinations: { erp: { type: 'email', url, from: 'hub@example.com', to: 'ann@example.com' } },
    rules: { alerts: { object: 'Postrider_Alert__e', send: 'erp' } },
  });
  await hub.process({ fields: { Kind__c: 'held', Subject__c: 'Order', Text__c: 'Two wait.' } }, 'Postrider_Alert__e');
  await hub.until({ delivered: 1 });
  expect(mails).toMatchObject([{ subject: 'Postrider: held, Order', text: 'Two wait.\n' }]);
});

test('a recipient who is put off gets the mail later, one who is gone is logged, and nobody gets it twice', async () => {
  let greylisted = 2;
  const { url, mails } = await startSmtpServer({
    onRcptTo({ address }, _, done) {
      if (address.startsWith('gone')) return done(refusal(550, 'No such user'));
      done(address.startsWith('late') && greylisted-- > 0 ? refusal(451, 'Greylisted') : undefined);
    },
  });
  const hub = await startTestHub(mailing(url, { to: ['ann@example.com', 'late@example.com', 'gone@example.com'] }));
  await hub.process({ fields: { Name: 'A' } });
  await hub.until({ delivered: 1 });
  expect(mails.map((mail) => mail.recipients)).toEqual([['ann@example.com'], ['late@example.com']]);
  expect(JSON.stringify(hub.logs)).toContain('gone@example.com: 550 No such user');
});

test('a refused login is named, without the password that the server quotes', async () => {
  const { url } = await startSmtpServer({
    allowInsecureAuth: true,
    onAuth: ({ password }, _, done) => done(refusal(535, `${password} is wrong`)),
  });
  const hub = await startTestHub(mailing(url.replace('//', '//ann:hunter%4022@')));
  await hub.process({ fields: { Name: 'A' } });
  await hub.until({ lastError: { code: 'unauthorized', reason: expect.stringContaining('*** is wrong') } });
  expect(JSON.stringify([hub.logs, await hub.destination(), await hub.messages()])).not.toContain('hunter');
});

test('a server that says nothing is given up at the timeout, or when the transport closes', async () => {
  const sockets = [];
  const url = `smtp://127.0.0.1:${await listenForTest(createServer((socket) => sockets.push(socket)))}`;
  const settings = { type: 'email', url, from: 'hub@example.com', to: 'ann@example.com' };
  const { send, transport } = await transportWith(settings);
  const pending = send();
  await eventually(() => expect(sockets).toHaveLength(1));
  await transport.close();
  expect((await pending).failure.code).toBe('connection');
  expect((await (await transportWith({ ...settings, timeout: '100ms' })).send()).failure.code).toBe('timeout');
});
