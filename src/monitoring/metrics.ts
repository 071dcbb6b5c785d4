import { type Milliseconds, SECOND } from '../model/duration.ts';
import type { Meter } from '../runtime/meter.ts';
import type { Instruments } from './instruments.ts';

/** This node's timings. prom-client takes as long to load as much of the hub, so it waits for the first of them. */
export class Metrics implements Meter {
  private loaded?: Promise<Instruments>;

  instruments(): Promise<Instruments> {
    this.loaded ??= import('./instruments.ts').then(({ Instruments }) => new Instruments());
    return this.loaded;
  }

  appended(channel: string, events: number, duration: Milliseconds): void {
    void this.instruments().then(({ published, publishTime }) => {
      published.inc({ channel }, events);
      publishTime.observe({ channel }, duration / SECOND);
    });
  }

  sent(destination: string, messages: number, duration: Milliseconds, age: Milliseconds, failure?: string): void {
    void this.instruments().then(({ delivered, failed, requestTime, latency }) => {
      requestTime.observe({ destination }, duration / SECOND);
      if (failure) return failed.inc({ destination, code: failure });
      delivered.inc({ destination }, messages);
      latency.observe({ destination }, age / SECOND);
    });
  }
}
