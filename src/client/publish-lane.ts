import { setImmediate } from 'node:timers/promises';
import type { Receipt } from './event-input.ts';
import type { Rejection } from './post-events.ts';
import { PublishError } from './publish-error.ts';

const BATCH_EVENTS = 2000;
/** At three bytes a character, this and one more event of the largest size stay under the hub's 10 MB a request. */
const BATCH_CHARACTERS = 2_000_000;
const TOO_LARGE = {
  index: 0,
  field: undefined,
  message: 'The event is larger than the hub, or a proxy before it, takes.',
};

export interface Waiting {
  readonly eventId: string;
  readonly json: string;
  resolve(receipt: Receipt): void;
  reject(error: PublishError): void;
}

/** One channel's events on their way. Only one request is in flight, so none can overtake another. */
export class PublishLane {
  sending?: Promise<void>;
  private step?: Promise<unknown>;
  private readonly batches: { events: Waiting[]; characters: number }[] = [];

  constructor(private readonly post: (events: readonly string[]) => Promise<Receipt[] | Rejection>) {}

  add(event: Waiting): void {
    const last = this.batches.at(-1);
    if (last && last.events.length < BATCH_EVENTS && last.characters + event.json.length <= BATCH_CHARACTERS) {
      last.events.push(event);
      last.characters += event.json.length;
    } else this.batches.push({ events: [event], characters: event.json.length });
    this.sending ??= this.sendAll();
  }

  /** While a full batch waits, gives something to wait for before adding more. */
  backPressure(): Promise<unknown> | undefined {
    return this.batches.length > 1 ? this.step : undefined;
  }

  private async sendAll(): Promise<void> {
    // Events that are published in one turn of the event loop go together.
    this.step = setImmediate();
    await this.step;
    for (let batch = this.batches.shift(); batch; batch = this.batches.shift()) {
      const request = this.send(batch.events);
      this.step = request;
      const rejection = await request;
      if (!rejection) continue;
      // Sending what waits behind a failed request would put it ahead of the caller's second try.
      const failed = [batch, ...this.batches.splice(0)].flatMap(({ events }) => events);
      for (const { reject, eventId } of failed) reject(new PublishError(rejection.code, rejection.detail, eventId));
    }
    this.sending = undefined;
  }

  /** Settles each event on its own merits, or gives the rejection that is no one event's fault. */
  private async send(events: readonly Waiting[]): Promise<Rejection | undefined> {
    if (events.length === 0) return undefined;
    const result = await this.post(events.map((event) => event.json));
    if (Array.isArray(result)) {
      for (const [index, event] of events.entries()) event.resolve(result[index] as Receipt);
      return undefined;
    }

    const tooLarge = result.status === 413;
    if (tooLarge && events.length > 1) {
      const half = Math.ceil(events.length / 2);
      return (await this.send(events.slice(0, half))) ?? this.send(events.slice(half));
    }
    const errors = result.errors ?? (tooLarge ? [TOO_LARGE] : []);
    const good = events.filter(({ reject, eventId }, index) => {
      const own = errors.filter((error) => error.index === index);
      const message = own.map((error) => error.message).join(' ');
      if (own[0]) reject(new PublishError(tooLarge ? 'too-large' : result.code, message, eventId, own[0].field));
      return own.length === 0;
    });
    return good.length < events.length ? this.send(good) : result;
  }
}
