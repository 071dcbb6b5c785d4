import { Counter, collectDefaultMetrics, Histogram, Registry } from 'prom-client';
import type { Config } from '../config/config.ts';

const REQUEST_BUCKETS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60];
const LATENCY_BUCKETS = [...REQUEST_BUCKETS.slice(2), 300, 900, 3600, 21_600, 86_400];

/** What this node has done since it started. */
export class Instruments {
  private readonly registry = new Registry();
  private watchingProcess = false;

  readonly published = this.counter('events_published_total', 'Events that this node has made durable', ['channel']);
  readonly delivered = this.counter('messages_delivered_total', 'Messages that were acknowledged', ['destination']);
  readonly failed = this.counter('requests_failed_total', 'Requests to a destination that failed', [
    'destination',
    'code',
  ]);
  readonly publishTime = this.histogram(
    'publish_duration_seconds',
    'From a publish until its events were durable',
    'channel',
    REQUEST_BUCKETS,
  );
  readonly requestTime = this.histogram(
    'request_duration_seconds',
    'How long a request to a destination took',
    'destination',
    REQUEST_BUCKETS,
  );
  readonly latency = this.histogram(
    'delivery_latency_seconds',
    'From publish to acknowledgement, for the oldest message of each request',
    'destination',
    LATENCY_BUCKETS,
  );

  /** Counters are there from 0, or Prometheus would miss their first rise. */
  text({ channels, destinations }: Config): Promise<string> {
    for (const { name } of channels.all) this.published.inc({ channel: name }, 0);
    for (const { name } of destinations.all) this.delivered.inc({ destination: name }, 0);
    // These sample the event loop on a timer, which a hub that no one scrapes should not pay for.
    if (!this.watchingProcess) collectDefaultMetrics({ register: this.registry, prefix: 'postrider_' });
    this.watchingProcess = true;
    // Gauges that are named like counters, which Prometheus's own check rejects.
    for (const name of ['handles', 'requests', 'resources'])
      this.registry.removeSingleMetric(`postrider_nodejs_active_${name}_total`);
    return this.registry.metrics();
  }

  private counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name: `postrider_${name}`, help, labelNames, registers: [this.registry] });
  }

  private histogram(name: string, help: string, label: string, buckets: number[]): Histogram {
    return new Histogram({ name: `postrider_${name}`, help, labelNames: [label], buckets, registers: [this.registry] });
  }
}
