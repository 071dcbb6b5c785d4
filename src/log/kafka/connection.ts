import type { Socket } from 'node:net';
import type { KafkaSettings } from '../../config/config.ts';
import { formatDuration, SECOND } from '../../model/duration.ts';
import { messageOf } from '../../model/problem.ts';
import { KafkaError } from './kafka-error.ts';
import { BrokerSession } from './kafkajs-internals.ts';

export type Request<Reply> = (session: BrokerSession) => Promise<Reply>;

const REPLY_TIMEOUT = 4 * SECOND;

/** One socket to one broker. Any fault ends it for good, so no state outlives a fault. */
export class Connection {
  private readonly session: BrokerSession;
  private readonly connected: Promise<void>;
  private readonly waiting = new Set<(error: Error) => void>();
  private socket?: Socket;
  private failure?: KafkaError;
  private hasAnswered = false;

  /** `onSilence` is called when the broker leaves a request unanswered. */
  constructor(
    readonly address: string,
    { tls, sasl }: KafkaSettings,
    private readonly onSilence: (reason: string) => void,
  ) {
    const colon = address.lastIndexOf(':');
    this.session = new BrokerSession({
      host: address.slice(0, colon).replace(/^\[(.*)\]$/, '$1'),
      port: Number(address.slice(colon + 1)),
      tls,
      sasl,
      timeout: REPLY_TIMEOUT,
      onSocket: (socket) => this.watch(socket),
    });
    this.connected = this.session.connect();
    this.connected.catch((error) => this.end(KafkaError.from(error, address)));
  }

  get isOpen(): boolean {
    return !this.failure;
  }

  send<Reply>(request: Request<Reply>): Promise<Reply> {
    return new Promise((resolve, reject) => {
      if (this.failure) throw this.failure;
      const timer = setTimeout(() => this.onSilence(`no answer in ${formatDuration(REPLY_TIMEOUT)}`), REPLY_TIMEOUT);
      const done = (): void => {
        clearTimeout(timer);
        this.waiting.delete(fail);
      };
      const fail = (error: unknown): void => {
        done();
        reject(error === this.failure ? error : KafkaError.from(error, this.address));
      };
      this.waiting.add(fail);
      this.connected
        .then(() => request(this.session))
        .then((reply) => {
          done();
          this.hasAnswered = true;
          resolve(reply);
        }, fail);
    });
  }

  close(reason: string): void {
    this.end(new KafkaError(`${this.address}: ${reason}`, { retriable: true }));
  }

  private watch(socket: Socket): void {
    this.socket = socket.setNoDelay();
    if (this.failure) socket.destroy(this.failure);
    socket.on('error', (error) => this.close(messageOf(error)));
    socket.on('end', () => {
      const hint = this.hasAnswered ? '' : ' at once. If it expects TLS or SASL, set kafka.tls or kafka.sasl';
      this.close(`the broker closed the connection${hint}`);
    });
  }

  private end(failure: KafkaError): void {
    if (this.failure) return;
    this.failure = failure;
    for (const fail of this.waiting) fail(failure);
    // The error makes kafkajs drop its own timers and requests.
    this.socket?.destroy(failure);
  }
}
