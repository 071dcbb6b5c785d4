import { DAY } from '../../model/duration.ts';
import { MAX_EVENT_BYTES } from '../../model/event.ts';
import { unique } from '../../runtime/collections.ts';
import { isKafkaError, KafkaError } from './kafka-error.ts';
import type { Topic, TopicLayout } from './topic.ts';

type Settings = Readonly<Record<string, string>>;

/** Room for the largest event, with its envelope and whatever its values gain in their canonical form. */
export const MAX_BATCH_BYTES = 4 * MAX_EVENT_BYTES;

const MOST_REPLICAS = 3;
const UNLIMITED = '9223372036854775807';

/** With any other value, Kafka would drop or rewrite events on its own. */
const REQUIRED: Settings = {
  'cleanup.policy': 'delete',
  'retention.ms': '-1',
  'retention.bytes': '-1',
  'unclean.leader.election.enable': 'false',
  'compression.type': 'producer',
};

const PREFERRED: Settings = {
  'max.message.bytes': String(MAX_BATCH_BYTES),
  'message.timestamp.type': 'CreateTime',
  // A clock that is wrong must not stop publishing.
  'message.timestamp.before.max.ms': UNLIMITED,
  'message.timestamp.after.max.ms': UNLIMITED,
  // Trimming frees the disk only by whole segments.
  'segment.ms': String(DAY),
};

/** An acknowledged event is either on two brokers or synced to disk. */
function durability(replicas: number): Settings {
  return replicas >= MOST_REPLICAS
    ? { 'min.insync.replicas': '2' }
    : { 'min.insync.replicas': '1', 'flush.messages': '1' };
}

/** The settings that must change before the topic keeps the hub's promises, with their right values. */
function corrections(actual: Settings, replicas: number): Settings {
  const wanted = { ...REQUIRED };
  if (actual['compression.type'] === 'uncompressed') delete wanted['compression.type'];
  if (Number(actual['max.message.bytes']) < MAX_BATCH_BYTES) wanted['max.message.bytes'] = String(MAX_BATCH_BYTES);
  const inSync = Number(actual['min.insync.replicas']);
  const isDurable = inSync >= 2 || actual['flush.messages'] === '1';
  if (!isDurable || inSync > replicas) Object.assign(wanted, durability(replicas));
  return Object.fromEntries(Object.entries(wanted).filter(([name, value]) => actual[name] !== value));
}

/**
 * Asks for three replicas first and lets the controller refuse: it counts brokers that are down, which the list of
 * live brokers does not. For one that has never joined, the number of brokers in the settings is the floor.
 */
async function create({ cluster, name }: Topic): Promise<void> {
  const named = unique(cluster.settings.brokers).length;
  for (let replicas = MOST_REPLICAS; replicas >= Math.min(named, MOST_REPLICAS); replicas--) {
    const settings = Object.entries({ ...REQUIRED, ...PREFERRED, ...durability(replicas) });
    const configEntries = settings.map(([name, value]) => ({ name, value }));
    const topic = { topic: name, numPartitions: 1, replicationFactor: replicas, configEntries };
    try {
      return await cluster.sendToAny((broker) => broker.createTopic(topic));
    } catch (error) {
      if (isKafkaError(error, 'TOPIC_ALREADY_EXISTS')) return;
      if (!isKafkaError(error, 'INVALID_REPLICATION_FACTOR')) throw error;
    }
  }
  const reason = `kafka.brokers names ${named} brokers, but fewer have joined the cluster`;
  throw new KafkaError(`${reason}. Start the others, or name only those that exist`, { retriable: true });
}

function check(name: string, { partitions, replicas }: TopicLayout, actual: Settings): void {
  if (partitions !== 1) {
    throw new Error(
      `Kafka topic ${name} has ${partitions} partitions, and a channel's log must have one. ` +
        'Choose another kafka.topicPrefix, or delete the topic if nothing in it is needed.',
    );
  }
  const changes = Object.entries(corrections(actual, replicas));
  if (changes.length === 0) return;
  const found = changes.map(([setting]) => `${setting}=${actual[setting]}`).join(', ');
  const fix = changes.map((change) => change.join('=')).join();
  throw new Error(
    `Kafka topic ${name} could lose or refuse events with ${found}. To mend it, run: ` +
      `kafka-configs.sh --bootstrap-server BROKER --alter --topic ${name} --add-config ${fix}`,
  );
}

/** Creates the topic if it is missing. One that exists is checked and never altered: it may be someone else's. */
export async function prepareTopic(topic: Topic): Promise<void> {
  const { cluster, name } = topic;
  await cluster.retrying(`create Kafka topic ${name}`, async () => {
    try {
      await topic.layout();
    } catch (error) {
      if (!isKafkaError(error, 'UNKNOWN_TOPIC_OR_PARTITION')) throw error;
      await create(topic);
    }
  });
  // Brokers hear of a new topic a moment after the controller has made it.
  const [layout, settings] = await cluster.retrying(`describe Kafka topic ${name}`, () =>
    Promise.all([topic.layout(), cluster.sendToAny((broker) => broker.topicSettings(name))]),
  );
  check(name, layout, settings);
}
