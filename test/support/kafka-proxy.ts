import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

export const PRODUCE = 0;
const METADATA = 3;

/** What becomes of a request: it may be kept from the broker, or its reply from the client. */
export type Fate = 'pass' | 'withhold' | 'cut-at-reply' | 'swallow-reply';

function onFrames(socket: Socket, handle: (frame: Buffer) => void): void {
  let rest = Buffer.alloc(0);
  socket.on('data', (data) => {
    rest = Buffer.concat([rest, data]);
    while (rest.length >= 4 && rest.length >= 4 + rest.readInt32BE()) {
      const frame = rest.subarray(0, 4 + rest.readInt32BE());
      rest = rest.subarray(frame.length);
      handle(frame);
    }
  });
}

function addressBytes(port: number): Buffer {
  return Buffer.concat([Buffer.from('127.0.0.1'), Buffer.from([0, 0, port >> 8, port & 255])]);
}

/** Stands between a client and one plain-text broker on 127.0.0.1, and passes itself off as that broker. */
export class KafkaProxy {
  fate: (apiKey: number) => Fate = () => 'pass';
  /** May alter a reply in place. */
  onReply: (apiKey: number, frame: Buffer) => void = () => {};
  readonly withheld: Buffer[] = [];
  private readonly sockets = new Set<Socket>();
  private readonly server = createServer((client) => this.join(client));

  private constructor(private readonly brokerPort: number) {}

  static async before(broker: string): Promise<KafkaProxy> {
    const proxy = new KafkaProxy(Number(broker.split(':')[1]));
    await once(proxy.server.listen(0, '127.0.0.1'), 'listening');
    return proxy;
  }

  get address(): string {
    return `127.0.0.1:${this.port}`;
  }

  /** Gives the next produce requests these fates, and lets the later ones pass. */
  nextProduces(...fates: Fate[]): void {
    this.fate = (apiKey) => (apiKey === PRODUCE && fates.shift()) || 'pass';
  }

  /** Hands the broker a request that was withheld, and waits for its answer. */
  async deliver(frame: Buffer): Promise<void> {
    const socket = connect(this.brokerPort, '127.0.0.1');
    socket.write(frame);
    await once(socket, 'data');
    socket.destroy();
  }

  close(): void {
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
  }

  private get port(): number {
    return (this.server.address() as AddressInfo).port;
  }

  private join(client: Socket): void {
    const broker = connect(this.brokerPort, '127.0.0.1');
    const cut = (): void => {
      client.destroy();
      broker.destroy();
    };
    for (const socket of [client, broker]) this.sockets.add(socket.on('error', cut).on('close', cut));

    const sent = new Map<number, { apiKey: number; fate: Fate }>();
    onFrames(client, (frame) => {
      const apiKey = frame.readInt16BE(4);
      const fate = this.fate(apiKey);
      sent.set(frame.readInt32BE(8), { apiKey, fate });
      if (fate === 'withhold') this.withheld.push(frame);
      else broker.write(frame);
    });
    onFrames(broker, (frame) => {
      const request = sent.get(frame.readInt32BE(4));
      if (request?.fate === 'cut-at-reply') cut();
      if (request?.fate !== 'pass') return;
      const advertised = request.apiKey === METADATA ? frame.indexOf(addressBytes(this.brokerPort)) : -1;
      if (advertised >= 0) addressBytes(this.port).copy(frame, advertised);
      this.onReply(request.apiKey, frame);
      client.write(frame);
    });
  }
}
