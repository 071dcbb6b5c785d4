import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { SaxesParser } from 'saxes';
import { onTestFinished } from 'vitest';

export interface Received {
  /** The notification ID. */
  id: string;
  /** The sObject's elements as text, `Id` among them. */
  fields: Record<string, string>;
}

/** An acknowledgement, a bare HTTP status, a cut connection, or no answer at all. */
export type Answer = 'ack' | 'nack' | 'reset' | 'hang' | number | { status: number; headers: Record<string, string> };

export function parseNotifications(xml: string): Received[] {
  const received: Received[] = [];
  const parser = new SaxesParser();
  let content = '';
  parser.on('opentag', ({ name }) => {
    content = '';
    if (name === 'Notification') received.push({ id: '', fields: {} });
  });
  parser.on('text', (chunk) => {
    content += chunk;
  });
  parser.on('closetag', ({ name }) => {
    const current = received.at(-1);
    if (current && name === 'Id') current.id = content;
    if (current && name.startsWith('sf:')) current.fields[name.slice(3)] = content;
  });
  parser.write(xml).close();
  return received;
}

const acknowledgement = (ack: boolean) =>
  `<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body><notificationsResponse xmlns="http://soap.sforce.com/2005/09/outbound"><Ack>${ack}</Ack></notificationsResponse></s:Body></s:Envelope>`;

/** An outbound-message listener that notes all it sees, and answers as `answer` says. It stops with the test. */
export async function startListener(answer: (batch: Received[]) => Answer | Promise<Answer> = () => 'ack') {
  const listener = {
    url: '',
    answer,
    /** Every request, in order of arrival. */
    requests: [] as Received[][],
    /** The notifications of acknowledged requests. */
    accepted: [] as Received[],
    /** One field of each accepted notification. */
    values: (field: string) => listener.accepted.map(({ fields }) => fields[field]),
  };
  const server = createServer(async (request, response) => {
    const body = await text(request).catch(() => undefined);
    if (body === undefined) return;
    const batch = parseNotifications(body);
    listener.requests.push(batch);
    const result = await listener.answer(batch);
    if (result === 'ack') listener.accepted.push(...batch);
    if (result === 'ack' || result === 'nack') response.end(acknowledgement(result === 'ack'));
    else if (result === 'reset') response.destroy();
    else if (typeof result === 'number') response.writeHead(result).end('no');
    else if (result !== 'hang') response.writeHead(result.status, result.headers).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  listener.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/listener`;
  onTestFinished(() => void server.close().closeAllConnections());
  return listener;
}

export type Listener = Awaited<ReturnType<typeof startListener>>;
