import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Inbox } from './inbox.ts';
import type { Message } from './message.ts';

/** Ack false, a SOAP Fault with this text, or this HTTP status. */
export type Refusal = 'nack' | { readonly fault: string } | { readonly status: number };

export interface ListenerOptions {
  readonly inbox: Pick<Inbox, 'add'>;
  /** 0 takes a free one. */
  readonly port: number;
  /** 127.0.0.1 by default. */
  readonly host?: string;
  /**
   * What a sender must give as the password in its URL, or as `?secret=`. Beyond loopback it must be set, or be `false`
   * where something else keeps strangers out.
   */
  readonly secret?: string | false;
  /** Refuses messages from any other organization. */
  readonly organizationId?: string;
  /** The text of the destination's WSDL. It makes numbers and booleans of fields that would otherwise be text. */
  readonly wsdl?: string;
  /** Sees a request's messages before they are queued, and may refuse them all. Throwing refuses with a Fault. */
  screen?(messages: readonly Message[]): Refusal | undefined | Promise<Refusal | undefined>;
}

export interface Listener {
  /** It takes messages at any path. */
  readonly url: string;
  /** Stops at once. A sender whose request is cut off sends it again. */
  close(): Promise<void>;
}

/** Takes outbound messages, and acknowledges them once the inbox has them. */
export async function startListener(options: ListenerOptions): Promise<Listener> {
  const { port, host = '127.0.0.1', secret } = options;
  if (secret === '') throw new TypeError("The listener's secret is empty.");
  if (secret === undefined && !/^(localhost|127(\.\d+){3}|::1)$/.test(host)) {
    throw new TypeError(`Anyone could send messages to a listener on ${host}. Give it a secret.`);
  }
  const { listenerApp } = await import('./listener-app.ts');
  const server = createServer(await listenerApp(options));
  await once(server.listen(port, host), 'listening');
  return {
    url: `http://${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    close: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}
