import { randomUUID } from 'node:crypto';
import { type EventInput, eventJson, type Receipt } from './event-input.ts';
import { type PostOptions, postEvents } from './post-events.ts';
import { PublishLane } from './publish-lane.ts';

export type PublisherOptions = PostOptions;

/** Publishes events in batches, in the order given for each object or event type, and retries without doubling any. */
export class Publisher {
  private readonly lanes = new Map<string, PublishLane>();
  // A real private field, so that printing a publisher does not print its secret.
  readonly #options: PublisherOptions;

  constructor(options: PublisherOptions) {
    if (!URL.canParse(options.url) || !/^https?:\/\/[^@?#]+$/i.test(options.url)) {
      throw new TypeError("The publisher's url must be the hub's address, such as http://127.0.0.1:8080.");
    }
    if (!/^[ -~]+$/.test(options.secret ?? '')) {
      throw new TypeError("The publisher's secret is missing, or has a character that a header cannot carry.");
    }
    this.#options = options;
  }

  /** Resolves once the hub has stored the event, and otherwise rejects with a `PublishError`. */
  publish(name: string, event: EventInput): Promise<Receipt> {
    return new Promise((resolve, reject) => {
      const eventId = event.eventId ?? randomUUID();
      const json = eventJson(event, eventId);
      this.lane(name).add({ eventId, json, resolve, reject });
    });
  }

  /**
   * Publishes any number of events in bounded memory, and gives their count. At the first failure it stops reading, and
   * throws once the events that it had already read are settled.
   */
  async publishAll(name: string, events: Iterable<EventInput> | AsyncIterable<EventInput>): Promise<number> {
    const failures: unknown[] = [];
    const noteFailure = (error: unknown): unknown => failures.push(error);
    let count = 0;
    const lane = this.lane(name);
    try {
      for await (const event of events) {
        if (failures.length > 0) break;
        this.publish(name, event).catch(noteFailure);
        count++;
        await lane.backPressure();
      }
    } finally {
      await lane.sending;
    }
    if (failures.length > 0) throw failures[0];
    return count;
  }

  /** Resolves when every event given so far is settled. */
  async flush(): Promise<void> {
    await Promise.all([...this.lanes.values()].map((lane) => lane.sending));
  }

  private lane(name: string): PublishLane {
    // The hub takes names in any letter case.
    const key = name.toLowerCase();
    const lane = this.lanes.get(key) ?? new PublishLane((events) => postEvents(name, events, this.#options));
    this.lanes.set(key, lane);
    return lane;
  }
}
