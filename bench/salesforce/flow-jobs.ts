import { strictEqual } from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs from 'kafkajs';
import setUpServices from '../../test/services/global-setup.ts';
import { withAdmin } from '../../test/services/kafka-admin.ts';
import { SECRET } from '../publisher.ts';
import { idOf } from './deals.ts';
import { type Hub, inRuns, type Job, type Rig } from './rig.ts';

const PARTITIONS = 4;
const WAREHOUSE = { warehouse: { type: 'duckdb', mirror: { objects: ['Opportunity'] }, audit: { schedule: 'off' } } };

/** Kafka takes a request of 1 MB. */
const messagesARequest = (message: object): number => Math.ceil(400_000 / JSON.stringify(message).length);

async function fillTopic(brokers: string[], topic: string, count: number, messageOf: MessageMaker): Promise<void> {
  const topics = [{ topic, numPartitions: PARTITIONS }];
  await withAdmin(brokers, (admin) => admin.createTopics({ topics, waitForLeaders: false }));
  const kafka = new kafkajs.Kafka({ brokers, logLevel: kafkajs.logLevel.NOTHING });
  const producer = kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  await producer.connect();
  await inRuns(count, messagesARequest(messageOf(0)), 1, (numbers) => {
    const messages = numbers.map((number) => {
      return { key: JSON.stringify({ id: idOf(number) }), value: JSON.stringify(messageOf(number)) };
    });
    return producer.send({ topic, messages });
  }).finally(() => producer.disconnect());
}

type MessageMaker = (number: number) => object;

function kafkaSource(format: string, messageOf: (number: number, fields: object) => object): Job {
  return {
    title: `Kafka source, ${format}`,
    async run(rig) {
      const tearDown = await setUpServices();
      try {
        const brokers = String(process.env.POSTRIDER_TEST_KAFKA).split(',');
        const topic = `${process.env.POSTRIDER_TEST_RUN}.deals`;
        await fillTopic(brokers, topic, rig.count, (number) => messageOf(number, rig.deals.fieldsOf(number)));
        const hub = await rig.start({
          sources: { shop: { type: 'kafka', brokers, topic, format, object: 'Opportunity' } },
        });
        await rig.measure(hub, () => hub.untilApplied('Opportunity', rig.count));
        return rig.count;
      } finally {
        await rig.clear();
        await tearDown();
      }
    },
  };
}

/** A hub whose org is another hub. */
function following(rig: Rig, { url: loginUrl }: Hub): Promise<Hub> {
  const crm = { type: 'salesforce', loginUrl, clientId: 'ops', clientSecret: SECRET, channels: ['Opportunity'] };
  return rig.start({ sources: { crm } });
}

/** Updates a fifth of a stocked hub's deals, and gives how many that is. */
async function updateSome(rig: Rig, hub: Hub): Promise<number> {
  const count = Math.ceil(rig.count / 5);
  await inRuns(count, rig.deals.aRequest, 4, (numbers) => {
    const events = numbers.map((number) => ({ change: 'update', id: idOf(number), fields: { Amount: -1 } }));
    return hub.call('POST', '/v1/events/Opportunity', events);
  });
  await hub.untilApplied('Opportunity', rig.count + count);
  return count;
}

/** A request waits a minute for the mirror, and a long load takes several. */
async function mirrored(hub: Hub): Promise<void> {
  const { problem } = await hub.json<{ problem: string | null }>('POST', '/v1/warehouse/mirror');
  if (problem?.includes('still at work')) return mirrored(hub);
  strictEqual(problem, null);
}

async function rowsInWarehouse(hub: Hub, condition: string): Promise<number> {
  await hub.process.stop();
  const { DuckDBInstance } = await import('@duckdb/node-api');
  const instance = await DuckDBInstance.create(`${hub.folder}/data/warehouse.duckdb`);
  const connection = await instance.connect();
  const result = await connection.runAndReadAll(`SELECT count(*) FROM OPPORTUNITY WHERE ${condition}`);
  connection.closeSync();
  instance.closeSync();
  return Number(result.getRows()[0]?.[0]);
}

export const FLOW_JOBS: Readonly<Record<string, Job>> = {
  'kafka-native': kafkaSource('native', (number, fields) => ({ id: idOf(number), fields })),
  'kafka-debezium': kafkaSource('debezium', (number, fields) => {
    const time = 1.8e12 + number;
    const source = { connector: 'postgresql', ts_ms: time, snapshot: 'false', table: 'deals', lsn: 2e7 + 200 * number };
    return { before: null, after: { id: idOf(number), ...fields }, source, op: 'c', ts_ms: time, ts_ns: time * 1e6 };
  }),
  'org-changes': {
    title: 'Salesforce source, creates and then updates',
    async run(rig) {
      const org = await rig.stocked();
      const count = rig.count + (await updateSome(rig, org));
      const hub = await following(rig, org);
      await rig.measure(hub, () => hub.untilApplied('Opportunity', count));
      return count;
    },
  },
  'org-load': {
    title: 'Salesforce source, loading rows',
    async run(rig) {
      const org = await rig.stocked({ retention: { events: '1s' } });
      // The deals are to come as rows alone.
      while ((await org.json<{ events: object[] }>('GET', '/v1/events/Opportunity?limit=1')).events.length > 0)
        await sleep(100);
      const hub = await following(rig, org);
      // A load first waits for a second of silence on the stream.
      await sleep(1000);
      await rig.measure(hub, async () => {
        await hub.call('POST', '/v1/sources/crm/loads/Opportunity');
        await hub.untilApplied('Opportunity', rig.count);
      });
      return rig.count;
    },
  },
  'mirror-load': {
    title: 'mirror to DuckDB, first load',
    async run(rig) {
      const hub = await rig.stocked(WAREHOUSE);
      await rig.measure(hub, () => mirrored(hub));
      strictEqual(await rowsInWarehouse(hub, 'AMOUNT >= 0'), rig.count);
      return rig.count;
    },
  },
  'mirror-changes': {
    title: 'mirror to DuckDB, changes',
    async run(rig) {
      const hub = await rig.stocked(WAREHOUSE);
      await mirrored(hub);
      const count = await updateSome(rig, hub);
      await hub.process.restart();
      await rig.measure(hub, () => mirrored(hub));
      strictEqual(await rowsInWarehouse(hub, 'AMOUNT < 0'), count);
      return count;
    },
  },
};
