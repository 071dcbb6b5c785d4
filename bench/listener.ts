import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import type { Tally } from './tally.ts';

const ACK = Buffer.from(
  '<soapenv:Envelope xmlns:soapenv="http://schemas.xmlsoap.org/soap/envelope/"><soapenv:Body>' +
    '<notificationsResponse xmlns="http://soap.sforce.com/2005/09/outbound"><Ack>true</Ack></notificationsResponse>' +
    '</soapenv:Body></soapenv:Envelope>',
);
const HEADERS = { 'content-type': 'text/xml; charset=utf-8', 'content-length': ACK.length };

/** Acknowledges every request and tallies its messages. It parses no XML, since it shares the contender's cores. */
export class Listener {
  /** How long each request takes, in milliseconds. */
  delay = 0;
  /** A request with this text in it is refused. */
  refuses?: string;
  private readonly server: Server;

  constructor(
    private readonly tally: Tally,
    private readonly tls?: { readonly cert: string; readonly key: string },
  ) {
    const options = { keepAliveTimeout: 600_000 };
    this.server = tls ? createTlsServer({ ...options, ...tls }) : createServer(options);
    this.server.on('request', (request, response) => this.take(request, response));
  }

  /** Gives each destination's URL. */
  async start(): Promise<string[]> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    const { port } = this.server.address() as AddressInfo;
    const scheme = this.tls ? 'https' : 'http';
    return Array.from({ length: this.tally.destinations }, (_, index) => `${scheme}://127.0.0.1:${port}/${index}`);
  }

  close(): void {
    this.server.close().closeAllConnections();
  }

  private take(request: IncomingMessage, response: ServerResponse): void {
    const chunks: Buffer[] = [];
    const acknowledge = (): void => {
      const body = chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks);
      if (this.refuses && body.includes(this.refuses)) response.writeHead(400).end();
      else {
        response.writeHead(200, HEADERS).end(ACK);
        this.tally.record(Number(request.url?.slice(1)), body);
      }
    };
    request.on('data', (chunk) => chunks.push(chunk));
    request.on('end', () => (this.delay > 0 ? setTimeout(acknowledge, this.delay) : acknowledge()));
  }
}
