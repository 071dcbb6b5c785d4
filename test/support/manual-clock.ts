import type { Clock } from '../../src/runtime/clock.ts';

/** A clock that moves only when it is told to. */
export class ManualClock implements Clock {
  private timers = new Set<{ at: number; callback: () => void }>();

  constructor(private time = Date.parse('2027-01-01T00:00:00Z')) {}

  now() {
    return this.time;
  }

  after(delay: number, callback: () => void) {
    const timer = { at: this.time + delay, callback };
    this.timers.add(timer);
    if (delay <= 0) queueMicrotask(() => this.advance(0));
    return () => void this.timers.delete(timer);
  }

  advance(duration: number) {
    this.advanceTo(this.time + duration);
  }

  advanceTo(time: number) {
    this.time = Math.max(this.time, time);
    for (const timer of [...this.timers]) if (timer.at <= this.time && this.timers.delete(timer)) timer.callback();
  }
}
