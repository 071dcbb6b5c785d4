import { setTimeout as sleep } from 'node:timers/promises';
import type { OutputOf } from '../src/operations/table.ts';
import type { Listener } from './listener.ts';
import { type EventMaker, newOrder } from './load.ts';
import { cpuMilliseconds } from './process-usage.ts';
import { Publisher, publishRequest, SECRET } from './publisher.ts';
import type { Tally } from './tally.ts';

export interface Target {
  readonly port: number;
  readonly folder: string;
  readonly server: { readonly pid: number | undefined };
  readonly tally: Tally;
  readonly listener: Listener;
  /** Multiplies every size. */
  readonly scale: number;
  /** Milliseconds from the start of the process to its first 200 from `/readyz`. */
  readonly readyAfter: number;
  /** Stops the contender in good order and starts it again. Gives its new `readyAfter`. */
  restart(): Promise<number>;
}

export interface Load {
  readonly events: number;
  readonly perRequest?: number;
  readonly connections?: number;
  readonly make?: EventMaker;
  /** The objects that requests go to in turn. */
  readonly objects?: readonly string[];
}

export type Throughput = {
  'messages/s': number;
  /** The contender's own process, without Kafka and PostgreSQL. */
  'CPU µs/message': number;
  /** The load generator and the listener, as a share of one core. */
  'harness CPU %': number;
};

const PER_REQUEST = 500;
const CONNECTIONS = 4;

/** The ways in which a case can load a running contender. */
export class Driver {
  constructor(readonly target: Target) {}

  /** Publishes as fast as the contender answers, timed from the first publish to the last acknowledgement. */
  async flood(load: Load): Promise<Throughput> {
    const { port, tally } = this.target;
    const { pid } = this.target.server;
    const { requests, events } = this.prepare(load);
    const publishers = Array.from({ length: load.connections ?? CONNECTIONS }, () => new Publisher(port));
    const queue = requests.values();
    const before = { cpu: cpuMilliseconds(pid), own: cpuMilliseconds(process.pid), time: performance.now() };
    try {
      await Promise.all(
        publishers.map(async (publisher) => {
          for (const request of queue) await publisher.send(request);
        }),
      );
      await tally.complete();
    } finally {
      for (const publisher of publishers) publisher.close();
    }
    const elapsed = performance.now() - before.time;
    const messages = events * tally.destinations;
    return {
      'messages/s': (1000 * messages) / elapsed,
      'CPU µs/message': (1000 * (cpuMilliseconds(pid) - before.cpu)) / messages,
      'harness CPU %': (100 * (cpuMilliseconds(process.pid) - before.own)) / elapsed,
    };
  }

  /**
   * Publishes at a fixed rate of events a second, whether or not earlier requests have been answered. Gives each
   * event's milliseconds from its publish to the listener.
   */
  async pace(load: Load, rate: number): Promise<number[]> {
    const { port, tally } = this.target;
    const { requests, first, events, perRequest } = this.prepare(load);
    const free: Publisher[] = [];
    const sentAt: number[] = [];
    const replies: Promise<unknown>[] = [];
    const start = performance.now();
    for (const [index, request] of requests.entries()) {
      const wait = start + (1000 * index * perRequest) / rate - performance.now();
      if (wait > 0) await sleep(wait);
      let publisher = free.pop();
      if (!publisher?.isOpen) publisher = new Publisher(port);
      sentAt.push(performance.now());
      const reply = publisher.send(request).then(() => free.push(publisher));
      // A refusal is thrown below, once all have been sent.
      reply.catch(() => {});
      replies.push(reply);
    }
    await Promise.all(replies).finally(() => {
      for (const publisher of free) publisher.close();
    });
    await tally.complete();
    const arrivals = [...tally.arrivals.subarray(first, first + events)];
    return arrivals.map((arrival, index) => arrival - (sentAt[Math.floor(index / perRequest)] as number));
  }

  /** Publishes events that are not meant to arrive, and waits until the hub has taken them in. */
  async pileUp(events: number, make: EventMaker): Promise<void> {
    const publisher = new Publisher(this.target.port);
    for (let next = 0; next < events * this.target.scale; ) {
      await publisher.send(
        publishRequest(
          this.target.port,
          Array.from({ length: 2000 }, () => make(next++)),
        ),
      );
    }
    publisher.close();
    while ((await this.status()).channels.some(({ lag }) => lag > 0)) await sleep(100);
  }

  async status(): Promise<OutputOf<'status'>> {
    const headers = { authorization: `Bearer ${SECRET}` };
    const response = await fetch(`http://127.0.0.1:${this.target.port}/v1/status`, { headers });
    return response.json() as Promise<OutputOf<'status'>>;
  }

  /** The share of one core that the contender takes with nothing to do, in percent. */
  async idleCpu(milliseconds: number): Promise<number> {
    const before = cpuMilliseconds(this.target.server.pid);
    await sleep(milliseconds);
    return (100 * (cpuMilliseconds(this.target.server.pid) - before)) / milliseconds;
  }

  private prepare(load: Load): { requests: Buffer[]; first: number; events: number; perRequest: number } {
    const { port, tally, scale } = this.target;
    const { perRequest = PER_REQUEST, make = newOrder, objects } = load;
    const count = Math.ceil((load.events * scale) / perRequest);
    const events = count * perRequest;
    const first = tally.expect(events);
    let next = first;
    const batch = (): object[] => Array.from({ length: perRequest }, () => make(next++));
    const requests = Array.from({ length: count }, (_, index) =>
      publishRequest(port, batch(), objects?.[index % objects.length]),
    );
    return { requests, first, events, perRequest };
  }
}
