import { setTimeout as sleep } from 'node:timers/promises';
import type { KafkaSettings } from '../../config/config.ts';
import { SECOND } from '../../model/duration.ts';
import { backoff } from '../../runtime/backoff.ts';
import { unique } from '../../runtime/collections.ts';
import { Connection, type Request } from './connection.ts';
import { KafkaError } from './kafka-error.ts';

/** No try starts later than this after the first, so that a publisher hears of an outage in seconds. */
const PATIENCE = 5 * SECOND;
const RETRY = { first: 20, max: 500 };
/** How long one broker has to answer before the next is asked too. */
const HEAD_START = 250;

/** The connections to a cluster's brokers, made when needed and made again after a fault. */
export class Cluster {
  private readonly connections = new Map<string, Connection>();
  private addresses: string[];
  private closed = false;

  constructor(readonly settings: KafkaSettings) {
    this.addresses = unique(settings.brokers);
  }

  /** Remembers brokers that the settings may not name, to ask when the named ones are down. */
  learn(addresses: readonly string[]): void {
    this.addresses = unique([...this.addresses, ...addresses]);
  }

  /** A broker serves a connection's requests one by one. Those in different lanes do not wait for each other. */
  async send<Reply>(address: string, lane: string, request: Request<Reply>): Promise<Reply> {
    if (this.closed) throw new Error('the log is closed');
    const key = `${address} ${lane}`;
    let connection = this.connections.get(key);
    if (!connection?.isOpen) {
      connection = new Connection(address, this.settings, (reason) => this.disconnect(address, reason));
      this.connections.set(key, connection);
    }
    return connection.send(request);
  }

  /** Takes the first answer. Each call starts with another broker, since one that is cut off has stale answers. */
  async sendToAny<Reply>(request: Request<Reply>): Promise<Reply> {
    this.addresses.push(...this.addresses.splice(0, 1));
    const answered = new AbortController();
    const answers = this.addresses.map(async (address, place) => {
      if (place > 0) await sleep(place * HEAD_START, undefined, { signal: answered.signal });
      const answer = this.send(address, 'cluster', request);
      // A broker's refusal is an answer too. Not reaching it is not.
      await answer.catch((error: KafkaError) => {
        if (!error.type) throw error;
      });
      return { answer };
    });
    const { answer } = await Promise.any(answers).catch(({ errors }: { errors: KafkaError[] }) => {
      const message = unique(errors.map((error) => error.message)).join('; ');
      throw new KafkaError(message, { retriable: errors.every((error) => error.retriable), cause: errors[0] });
    });
    answered.abort();
    return answer;
  }

  /** Tries until the task succeeds, fails for good, or has used up its time. `what` completes "Cannot ...". */
  async retrying<Result>(what: string, task: () => Promise<Result>): Promise<Result> {
    const deadline = performance.now() + PATIENCE;
    for (let failures = 1; ; failures++) {
      try {
        return await task();
      } catch (cause) {
        const error = KafkaError.from(cause, `Cannot ${what}`);
        // There is always a second try, since a pause of this process looks like silence from the broker.
        if (!error.retriable || (failures > 1 && performance.now() > deadline)) throw error;
        await sleep(backoff(failures, RETRY));
      }
    }
  }

  close(): void {
    this.closed = true;
    for (const connection of this.connections.values()) connection.close('the log is closed');
  }

  /** What silences one connection to a broker has usually silenced them all. */
  private disconnect(address: string, reason: string): void {
    for (const connection of this.connections.values()) {
      if (connection.address === address) connection.close(reason);
    }
  }
}
