import type { Milliseconds } from '../model/duration.ts';
import type { Meter } from '../runtime/meter.ts';

export class Metrics implements Meter {
  appended(_channel: string, _events: number, _duration: Milliseconds): void {}
  sent(_destination: string, _messages: number, _duration: Milliseconds, _age: Milliseconds, _failure?: string): void {}
}
