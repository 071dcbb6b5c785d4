import type { Milliseconds } from '../model/duration.ts';

/** Where the hot paths report their timings: once a request, never once an event. */
export interface Meter {
  /** An append to a channel's log, from the call until it was durable. */
  appended(channel: string, events: number, duration: Milliseconds): void;
  /** A request to a destination. `age` is how long ago its oldest message's event was published. */
  sent(destination: string, messages: number, duration: Milliseconds, age: Milliseconds, failure?: string): void;
}
