import { expect, onTestFinished, vi } from 'vitest';
import { HubNode, owners } from '../cluster/hub-node.ts';
import { freePorts } from '../services/free-ports.ts';
import { startKafka } from '../services/kafka.ts';
import { withAdmin } from '../services/kafka-admin.ts';
import { Line, lineToDatabase } from '../services/line.ts';
import { startPostgres } from '../services/postgres.ts';
import { orders } from '../support/configs.ts';
import { Load } from '../support/load.ts';
import { SeededRandom } from '../support/seeded-random.ts';

export const PATIENCE = 120_000;
export const patiently = <T>(check: () => Promise<T>) => vi.waitFor(check, { timeout: PATIENCE, interval: 300 });

/** Three brokers, which the hub reaches through lines and which reach each other without. */
async function startBrokers() {
  const lines = await Promise.all((await freePorts(3)).map(Line.to));
  const kafka = await startKafka({
    brokers: 3,
    properties: ({ id, port, listeners }) => ({
      listeners: `${listeners},HUB://127.0.0.1:${lines[id - 1].target}`,
      'advertised.listeners': `PLAINTEXT://127.0.0.1:${port},HUB://127.0.0.1:${lines[id - 1].port}`,
      'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,HUB:PLAINTEXT',
    }),
  });
  onTestFinished(async () => {
    for (const line of lines) line.close();
    await kafka.close();
  });
  return { kafka, kafkaLines: lines };
}

/** Three hub nodes on servers of their own, with a publisher and a listener that refuses some requests. */
export async function startRig(seed: number) {
  const postgres = await startPostgres();
  onTestFinished(postgres.close);
  const { kafka, kafkaLines } = await startBrokers();
  const nodes = await HubNode.several(3);
  /** Nodes that a load balancer has taken out. */
  const away = new Set<HubNode>();
  const load = new Load(seed, () => nodes.filter((node) => !away.has(node)), {
    records: 20_000,
    batch: 500,
    duplicates: 0.0003,
  });
  const listener = await load.listener(() => 0.01);

  const settings = orders(listener.url, {
    erp: { retry: { first: '100ms', max: '1s' } },
    events: { Probe__e: { fields: { Note__c: 'text' } } },
    kafka: { brokers: kafkaLines.map(({ port }) => `127.0.0.1:${port}`), topicPrefix: 'faults' },
  });
  const databaseLines = new Map<HubNode, Line>();
  for (const node of nodes) {
    const { line, url } = await lineToDatabase(postgres.url);
    onTestFinished(() => line.close());
    databaseLines.set(node, line);
    node.configure({ ...settings, database: url });
  }
  await Promise.all(nodes.map((node) => node.server.start()));

  const random = new SeededRandom(`faults ${seed}`);
  const ownerOf = async (job: string) => (await owners(postgres.url, nodes)).get(job);
  return {
    postgres,
    kafka,
    kafkaLines,
    databaseLines,
    nodes,
    away,
    load,
    random,
    /** A node that is at work on the load, and the job that makes it so. */
    async busyNode() {
      const job = random.pick(['channel Opportunity', 'destination erp']);
      const node = await patiently(async () => (await ownerOf(job)) ?? expect.fail(`Nobody has ${job}`));
      const replaced = () => patiently(async () => expect([node, undefined]).not.toContain(await ownerOf(job)));
      return { node, replaced };
    },
    /** The broker that leads the load's topic, once every replica has caught up. */
    leader: () =>
      patiently(async () => {
        const { topics } = await withAdmin(kafka.brokers, (admin) =>
          admin.fetchTopicMetadata({ topics: ['faults.Opportunity'] }),
        );
        const [{ leader, isr }] = topics[0].partitions;
        expect(isr).toHaveLength(3);
        return kafka.nodes[leader - 1];
      }),
  };
}

export type Rig = Awaited<ReturnType<typeof startRig>>;
