// A program on either side of the hub, written with postrider/client. It ends once it has dealt with so many rows.
import { createReadStream } from 'node:fs';
import { openInbox, Publisher, startListener, startSubscriber } from '../../dist/client/index.js';

const [role, rows, url, secret, port] = process.argv.slice(2);

async function publish() {
  async function* events() {
    // readline would read a thousand lines ahead, however long they are.
    let rest = '';
    for await (const chunk of createReadStream('rows.ndjson', 'utf8')) {
      const lines = (rest + chunk).split('\n');
      rest = lines.pop();
      for (const line of lines) yield { fields: JSON.parse(line) };
    }
  }
  return new Publisher({ url, secret }).publishAll('Opportunity', events());
}

async function receive(start) {
  let handled = 0;
  let finish;
  const finished = new Promise((resolve) => {
    finish = resolve;
  });
  const inbox = await openInbox({ file: `client/${role}.db`, handle: () => ++handled === Number(rows) && finish() });
  const source = await start(inbox);
  await finished;
  await source.close();
  await inbox.drained();
  await inbox.close();
  return handled;
}

const ROLES = {
  publisher: publish,
  listener: () =>
    receive(async (inbox) => {
      const listener = await startListener({ inbox, port: Number(port) });
      await fetch(`${url}/v1/destinations/erp0/resume`, {
        method: 'POST',
        headers: { authorization: `Bearer ${secret}` },
      });
      return listener;
    }),
  subscriber: () => receive((inbox) => startSubscriber({ url, secret, channel: 'Opportunity', inbox })),
};

console.log(await ROLES[role]());
