import { setTimeout as sleep } from 'node:timers/promises';
import { vi } from 'vitest';
import type { History } from '../checker/checker.ts';
import type { HubClient } from './hub-client.ts';
import { type Received, startListener } from './recording-listener.ts';
import { SeededRandom } from './seeded-random.ts';

/** Publishes as a careful upstream system does, and keeps the history that the checker judges. */
export class Load {
  readonly published: History['published'] = [];
  readonly seen: History['seen'] = [];
  /** Requests that had to be sent again. */
  refusals = 0;
  /** The longest that a hub took to answer 503, in milliseconds. */
  slowestRefusal = 0;
  /** Each event carries the number of its batch. */
  private batches = 0;
  private newestSeen = 0;
  private readonly records = new Map<string, { n: number; key: string }>();
  private readonly random: SeededRandom;

  constructor(
    seed: number,
    /** The hubs to choose from for each request. */
    private readonly hubs: () => readonly HubClient[],
    private readonly shape = { records: 2000, batch: 200, duplicates: 0.002 },
  ) {
    this.random = new SeededRandom(seed);
  }

  /** A listener that refuses this share of requests. */
  async listener(refusals: () => number) {
    const listener = await startListener((batch: Received[]) => {
      const acknowledged = !this.random.chance(refusals());
      for (const { id, fields } of batch) {
        // A copy, since a slice of the request would keep all of it in memory.
        this.seen.push(structuredClone({ id, record: fields.Id, n: Number(fields.Amount), acknowledged }));
        this.newestSeen = Math.max(this.newestSeen, Number(fields.StageName));
      }
      listener.requests.length = listener.accepted.length = 0;
      return acknowledged ? 'ack' : 'nack';
    });
    return listener;
  }

  /** Waits until an event that is published from now on has reached the listener. Something else must be publishing. */
  async flowing(timeout: number) {
    const { batches } = this;
    await vi.waitUntil(() => this.newestSeen > batches, { timeout, interval: 50 });
  }

  /** Waits a while for the listener to catch up, so that a backlog does not grow without end. */
  async keepPace() {
    for (let waits = 0; waits < 100 && this.batches - this.newestSeen > 4; waits++) await sleep(20);
  }

  /** Sends one request, again and again under the same event IDs, until it is acknowledged. */
  async publishBatch() {
    const { random, shape } = this;
    const versions = Array.from({ length: shape.batch }, () => {
      const record = `r${random.below(shape.records)}`;
      const last = this.records.get(record) ?? { n: 0, key: record };
      const key = random.chance(shape.duplicates)
        ? `r${random.below(shape.records)}`
        : random.chance(0.5)
          ? record
          : last.key;
      this.records.set(record, { n: last.n + 1, key });
      return { record, n: last.n + 1, key };
    });
    const StageName = String(++this.batches);
    const events = versions.map(({ record, n, key }) => {
      // The version keeps a request that was given up on, and that lands late, from taking a record backwards.
      return {
        id: record,
        eventId: `${record}#${n}`,
        version: n,
        fields: { Name: record, StageName, Amount: n, OrderNumber__c: key },
      };
    });
    for (;;) {
      const started = Date.now();
      const answer = await this.send(random.pick(this.hubs()), events);
      if (answer?.status === 202) {
        return void this.published.push(
          ...versions.map((version, index) => ({ ...version, replayId: answer.json.events[index].replayId })),
        );
      }
      if (answer && answer.status !== 503) throw new Error(`A publish was answered ${answer.status}: ${answer.text}`);
      if (answer && !answer.headers.has('retry-after')) throw new Error('A 503 had no Retry-After');
      if (answer) this.slowestRefusal = Math.max(this.slowestRefusal, Date.now() - started);
      this.refusals++;
      await sleep(20);
    }
  }

  /** Gives up on a hub that is taken out of the list, as a load balancer does. Its request may still land. */
  private send(hub: HubClient, events: object[]) {
    let watch: NodeJS.Timeout;
    return new Promise<Awaited<ReturnType<HubClient['request']>> | undefined>((resolve) => {
      watch = setInterval(() => this.hubs().includes(hub) || resolve(undefined), 500);
      hub.request('POST', '/v1/events/Opportunity', events).then(resolve, () => resolve(undefined));
    }).finally(() => clearInterval(watch));
  }

  async history(hub: HubClient): Promise<History> {
    const all = async (path: string, list: string) => {
      const items = [];
      for (let next = ''; next !== null; ) {
        const page = await hub.get(`${path}&limit=1000&after=${next}`);
        items.push(...page[list]);
        next = page.next;
      }
      return items;
    };
    const undelivered: History['undelivered'] = [];
    for (const state of ['pending', 'held', 'dead', 'superseded']) {
      const messages = await all(`/v1/messages?state=${state}`, 'messages');
      const view = async ({ id, record }) => ({
        id,
        record,
        state,
        n: (await hub.get(`/v1/messages/${id}`)).fields.Amount,
      });
      while (messages.length > 0) undelivered.push(...(await Promise.all(messages.splice(0, 10).map(view))));
    }
    return {
      published: this.published,
      seen: this.seen,
      undelivered,
      findings: await all('/v1/unicity/findings?state=open', 'findings'),
    };
  }
}
