import { connect, type Socket } from 'node:net';

export const SECRET = 'a-secret-for-the-benchmark';

const LAST_CHUNK = '0\r\n\r\n';
const REPLY_TIMEOUT = 60_000;

/** A whole publish request as bytes, to be made before the clock starts. */
export function publishRequest(port: number, events: readonly object[], object = 'Opportunity'): Buffer {
  const body = JSON.stringify(events);
  const head = [
    `POST /v1/events/${object} HTTP/1.1`,
    `Host: 127.0.0.1:${port}`,
    `Authorization: Bearer ${SECRET}`,
    'Content-Type: application/json',
    `Content-Length: ${Buffer.byteLength(body)}`,
  ];
  return Buffer.from(`${head.join('\r\n')}\r\n\r\n${body}`);
}

/**
 * One kept-alive connection with one request at a time. It reads only a reply's status and length: an HTTP client
 * would take as much processor time as some contenders do.
 */
export class Publisher {
  private readonly socket: Socket;
  private waiting?: { resolve(): void; reject(error: Error): void };
  private head = '';
  /** Bytes of the body that are still to come. Undefined while the head is read. */
  private remaining?: number | 'chunked';
  private tail = '';

  constructor(port: number) {
    this.socket = connect({ port, host: '127.0.0.1', noDelay: true, timeout: REPLY_TIMEOUT })
      .on('data', (data) => this.read(data))
      .on('timeout', () => this.waiting?.reject(new Error('A publish got no answer')))
      .on('error', (error) => this.waiting?.reject(error))
      .on('close', () => this.waiting?.reject(new Error('A publish lost its connection')));
  }

  get isOpen(): boolean {
    return this.socket.writable;
  }

  send(request: Buffer): Promise<void> {
    return new Promise((resolve, reject) => {
      this.waiting = { resolve, reject };
      if (this.isOpen) this.socket.write(request);
      else reject(new Error('A publisher lost its connection'));
    });
  }

  close(): void {
    this.socket.destroy();
  }

  private read(data: Buffer): void {
    const bodyBytes = this.remaining === undefined ? this.readHead(data) : data.length;
    if (this.remaining === 'chunked') {
      this.tail = this.tail.slice(-8) + data.toString('latin1', data.length - Math.min(bodyBytes, 8));
      if (!this.tail.endsWith(`\r\n${LAST_CHUNK}`)) return;
    } else {
      if (this.remaining === undefined) return;
      this.remaining -= bodyBytes;
      if (this.remaining > 0) return;
    }
    this.remaining = undefined;
    this.waiting?.resolve();
  }

  /** Gives the number of the data's bytes that lie past the head. */
  private readHead(data: Buffer): number {
    const before = this.head.length;
    const text = this.head + data.toString('latin1', 0, 4096);
    const end = text.indexOf('\r\n\r\n');
    this.head = end < 0 ? text : '';
    if (end < 0) return 0;
    if (!text.startsWith('HTTP/1.1 2')) this.waiting?.reject(new Error(`A publish was refused:\n${text}`));
    const head = text.slice(0, end);
    const length = /^content-length: *(\d+)/im.exec(head)?.[1];
    this.remaining =
      length === undefined && /^transfer-encoding: *chunked/im.test(head) ? 'chunked' : Number(length ?? 0);
    this.tail = '\r\n';
    return before + data.length - end - 4;
  }
}
