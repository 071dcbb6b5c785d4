import { createRequire } from 'node:module';

export interface BayeuxMessage {
  readonly channel?: string;
  readonly id?: string;
  readonly clientId?: string;
  readonly successful?: boolean;
  readonly error?: string;
  readonly data?: unknown;
  advice?: { readonly reconnect?: string; readonly interval?: number; readonly timeout?: number };
  ext?: { readonly replay?: unknown; readonly sfdc?: { readonly failureReason?: string } };
}

type Stage = (message: BayeuxMessage, next: (message: BayeuxMessage) => void) => void;

interface Dispatcher {
  readonly endpoint: unknown;
  readonly _envelopes: Map<string, { timer?: NodeJS.Timeout }>;
  _transport?: Transport;
}

interface Client {
  readonly _dispatcher: Dispatcher;
  addExtension(extension: { incoming: Stage; outgoing: Stage }): void;
  subscribe(channel: string): unknown;
}

interface Transport {
  _getCookies(): string;
  _storeCookies(header: string): void;
  _receive(replies: readonly BayeuxMessage[]): void;
}

// faye ships no types.
const require = createRequire(import.meta.url);
const { Client } = require('faye') as { Client: new (url: string, options: object) => Client };
const Transport: new (dispatcher: Dispatcher, endpoint: unknown) => Transport = require('faye/src/transport/transport');

/** So long that faye never sends a request again by itself. */
const NEVER_SECONDS = 86_400;

interface Wire {
  readonly incoming: Stage;
  readonly outgoing: Stage;
  /** Makes one HTTP request of these messages. */
  send(messages: readonly BayeuxMessage[]): void;
}

/**
 * A faye client whose requests the caller makes. faye's own transport ignores the HTTP status, rounds long numbers,
 * misses a reply that is cut short, sends loopback traffic to a proxy, offers the token to a WebSocket, and cannot be
 * stopped. It has no public way to replace that, so this is the one place that touches its inside.
 */
export class FayeClient {
  private readonly client: Client;
  private readonly transport: Transport;

  constructor(url: string, wire: Wire) {
    class Polling extends Transport {
      _findProxy(): void {}

      request(messages: readonly BayeuxMessage[]): void {
        wire.send(messages);
      }
    }
    this.client = new Client(url, { timeout: NEVER_SECONDS });
    this.client.addExtension(wire);
    const dispatcher = this.client._dispatcher;
    this.transport = new Polling(dispatcher, dispatcher.endpoint);
    Object.assign(dispatcher, {
      _transport: this.transport,
      connectionType: 'long-polling',
      getConnectionTypes: () => ['long-polling'],
      selectTransport: () => {},
    });
  }

  /** Shakes hands, subscribes, and polls from then on. */
  subscribe(channel: string): void {
    this.client.subscribe(channel);
  }

  cookies(): string {
    return this.transport._getCookies();
  }

  receive(replies: readonly BayeuxMessage[], setCookie: string | string[] = []): void {
    for (const cookie of [setCookie].flat()) {
      try {
        this.transport._storeCookies(cookie);
      } catch {
        // A browser too ignores a cookie that is malformed or for another domain.
      }
    }
    this.transport._receive(replies);
  }

  stop(): void {
    const dispatcher = this.client._dispatcher;
    dispatcher._transport = undefined;
    for (const { timer } of dispatcher._envelopes.values()) clearTimeout(timer);
  }
}
