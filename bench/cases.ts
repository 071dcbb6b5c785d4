import { setTimeout as sleep } from 'node:timers/promises';
import { BATCH_SIZE, CONCURRENCY, type HubConfig } from './contenders.ts';
import type { Driver, Load, Throughput } from './driver.ts';
import { HOT_RECORDS, hotOrders, orderWithIds } from './load.ts';
import { median, quantile } from './statistics.ts';

/** By column heading. The first is the one that is compared. */
export type Figures = Record<string, number>;

export interface Case {
  readonly name: string;
  readonly title: string;
  readonly target: string;
  /** The peers cannot do it. */
  readonly hubOnly?: true;
  readonly destinations?: number;
  /** The listener speaks TLS, and its certificate is `listener.pem` beside the config. */
  readonly overTls?: true;
  /** The case whose first figure this one's is given as a multiple of, when both are run. */
  readonly baseline?: string;
  readonly configure?: (config: HubConfig) => void;
  measure(driver: Driver): Promise<Figures>;
}

/** Camel's compiler needs about this many events. */
const WARM_UP = { events: 200_000 };
const SLOW_LISTENER = 100;

export async function warmFlood(driver: Driver, load: Load, warmUp = WARM_UP): Promise<Throughput> {
  await driver.flood({ ...load, ...warmUp });
  return driver.flood(load);
}

export const CASES: readonly Case[] = [
  {
    name: 'usual',
    title: '200-byte events with one random unique key, 500 a request on 4 connections',
    target: 'embedded at 2x camel; cluster ahead of camel and at 2x kafkajs',
    measure: (driver) => warmFlood(driver, { events: 300_000 }),
  },
  {
    name: 'single',
    title: 'one event a request on 64 connections',
    target: '1.5x camel on either back end',
    async measure(driver) {
      await driver.flood(WARM_UP);
      return warmFlood(driver, { events: 50_000, perRequest: 1, connections: 64 }, { events: 50_000 });
    },
  },
  {
    name: 'ids',
    title: '1,000,000 events with random supplied IDs and event IDs',
    target: '0.6x usual',
    hubOnly: true,
    baseline: 'usual',
    measure: (driver) => warmFlood(driver, { events: 1_000_000, make: orderWithIds }),
  },
  {
    name: 'hot',
    title: 'updates to 20,000 hot records',
    target: '0.6x usual',
    hubOnly: true,
    baseline: 'usual',
    async measure(driver) {
      const make = hotOrders(driver.target.scale);
      // An update that overtook its record's creation on another connection would be held, and then superseded.
      await driver.flood({ events: HOT_RECORDS, connections: 1, make });
      return warmFlood(driver, { events: 300_000, make });
    },
  },
  {
    name: 'fan-out',
    title: 'ten destinations',
    target: '2x usual',
    hubOnly: true,
    destinations: 10,
    baseline: 'usual',
    measure: (driver) => warmFlood(driver, { events: 100_000 }, { events: 50_000 }),
  },
  {
    name: 'slow-listener',
    title: `a listener that takes ${SLOW_LISTENER} ms a request`,
    target: '90% of what batch size and concurrency allow',
    hubOnly: true,
    async measure(driver) {
      await driver.flood(WARM_UP);
      driver.target.listener.delay = SLOW_LISTENER;
      const figures = await driver.flood({ events: 80_000 });
      const allowed = (BATCH_SIZE * CONCURRENCY * 1000) / SLOW_LISTENER;
      return { '% of allowed': (100 * figures['messages/s']) / allowed, ...figures };
    },
  },
  {
    name: 'latency-idle',
    title: 'publish to listener, 20 lone events a second',
    target: "a median no worse than any peer's",
    async measure(driver) {
      await driver.flood(WARM_UP);
      await driver.flood({ events: 5000, perRequest: 1 });
      const latencies = await driver.pace({ events: 200, perRequest: 1 }, 20);
      return { 'median ms': median(latencies), 'p99 ms': quantile(latencies, 0.99) };
    },
  },
  {
    name: 'latency-loaded',
    title: "publish to listener, the usual load at half the contender's own top rate",
    target: 'p99 under 100 ms',
    async measure(driver) {
      const rate = (await warmFlood(driver, { events: 200_000 }))['messages/s'] / 2;
      const latencies = await driver.pace({ events: 300_000 }, rate);
      return { 'p99 ms': quantile(latencies, 0.99), 'median ms': median(latencies), 'at events/s': rate };
    },
  },
  {
    name: 'idle',
    title: 'starting on empty servers, and then doing nothing after a little work',
    target: 'embedded ready within 1,000 ms; under 1% of a core',
    async measure(driver) {
      await driver.flood({ events: 1000 });
      await sleep(2000);
      // The first stretch includes the collections with which a runtime gives memory back once work has stopped.
      return {
        'ready ms': driver.target.readyAfter,
        'idle CPU %': await driver.idleCpu(10_000),
        'in the next 30 s': await driver.idleCpu(30_000),
      };
    },
  },
];
