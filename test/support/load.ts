import { setTimeout as sleep } from 'node:timers/promises';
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
  private readonly records = new Map<string, { n: number; key: string }>();
  private readonly random: SeededRandom;

  constructor(
    seed: number,
    /** The hubs to choose from for each request. */
    private readonly hubs: () => readonly HubClient[],
    private readonly shape = { records: 2000, batch: 200 },
  ) {
    this.random = new SeededRandom(seed);
  }

  /** A listener that refuses this share of requests. */
  listener(refusals: () => number) {
    return startListener((batch: Received[]) => {
      const acknowledged = !this.random.chance(refusals());
      for (const { id, fields } of batch)
        this.seen.push({ id, record: fields.Id, n: Number(fields.Amount), acknowledged });
      return acknowledged ? 'ack' : 'nack';
    });
  }

  /** Sends one request, again and again under the same event IDs, until it is acknowledged. */
  async publishBatch() {
    const { random, shape } = this;
    const versions = Array.from({ length: shape.batch }, () => {
      const record = `r${random.below(shape.records)}`;
      const last = this.records.get(record) ?? { n: 0, key: record };
      const key = random.chance(0.002) ? `r${random.below(shape.records)}` : random.chance(0.5) ? record : last.key;
      this.records.set(record, { n: last.n + 1, key });
      return { record, n: last.n + 1, key };
    });
    const events = versions.map(({ record, n, key }) => {
      // The version keeps a request that was given up on, and that lands late, from taking a record backwards.
      return {
        id: record,
        eventId: `${record}#${n}`,
        version: n,
        fields: { Name: record, Amount: n, OrderNumber__c: key },
      };
    });
    for (;;) {
      const answer = await random
        .pick(this.hubs())
        .request('POST', '/v1/events/Opportunity', events)
        .catch(() => undefined);
      if (answer?.status === 202) {
        return void this.published.push(
          ...versions.map((version, index) => ({ ...version, replayId: answer.json.events[index].replayId })),
        );
      }
      if (answer && answer.status !== 503) throw new Error(`A publish was answered ${answer.status}: ${answer.text}`);
      this.refusals++;
      await sleep(20);
    }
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
      for (const { id, record } of await all(`/v1/messages?state=${state}`, 'messages')) {
        undelivered.push({ id, record, state, n: (await hub.get(`/v1/messages/${id}`)).fields.Amount });
      }
    }
    return {
      published: this.published,
      seen: this.seen,
      undelivered,
      findings: await all('/v1/unicity/findings?state=open', 'findings'),
    };
  }
}
