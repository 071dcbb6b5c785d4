import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import type { BrokerMetadata, DescribeConfigResponse, ITopicConfig } from 'kafkajs';
import type { KafkaSettings } from '../../config/config.ts';

// Everything that depends on the inside of kafkajs is in this file, which is why its version is pinned.
// Its producer can report success for messages that it lost, and its consumer needs a group, so the hub uses the layer
// beneath them: one connection, with its authentication, version negotiation and requests.

const require = createRequire(import.meta.url);
const Broker = require('kafkajs/src/broker');
const ConnectionPool = require('kafkajs/src/network/connectionPool');
const RequestQueue = require('kafkajs/src/network/requestQueue');
const Decoder = require('kafkajs/src/protocol/decoder');
const Encoder = require('kafkajs/src/protocol/encoder');
const apiKeys = require('kafkajs/src/protocol/requests/apiKeys');
const { requests } = require('kafkajs/src/protocol/requests');
const { createErrorFromCode } = require('kafkajs/src/protocol/error');
const { createLogger, LEVELS } = require('kafkajs/src/loggers');
const newSocket = require('kafkajs/src/network/socketFactory')();

// Unpatched, each connection re-arms a 1 ms timer for ever. The timer is needed only while a request waits its turn.
const { scheduleCheckPendingRequests } = RequestQueue.prototype;
RequestQueue.prototype.scheduleCheckPendingRequests = function (this: { pending: unknown[] }): void {
  if (this.pending.length > 0) scheduleCheckPendingRequests.call(this);
};

const logger = createLogger({ level: LEVELS.NOTHING, logCreator: () => () => {} });

const PRODUCE_VERSION = 7;
const FETCH_VERSION = 11;
const NEGOTIATED = ['Metadata', 'ListOffsets', 'InitProducerId', 'CreateTopics', 'DescribeConfigs', 'DeleteRecords'];
const ALL_REPLICAS = -1;
const READ_UNCOMMITTED = 0;
const READ_COMMITTED = 1;
const METADATA_WITH_IDS = 10;
const TOPIC_RESOURCE = 2;

export interface SessionOptions {
  readonly host: string;
  readonly port: number;
  readonly tls?: ConnectionOptions;
  readonly sasl?: KafkaSettings['sasl'];
  readonly timeout: number;
  readonly onSocket: (socket: Socket) => void;
}

export interface FetchedPartition {
  readonly partition: number;
  readonly error?: Error;
  readonly end: number;
  /** Where the first transaction that is still open starts, or else the end. */
  readonly stableEnd: number;
  readonly aborted: readonly { producerId: string; firstOffset: number }[];
  readonly batches: Buffer;
}

export interface FetchLimits {
  readonly maxWaitTime: number;
  readonly maxBytes: number;
  readonly partitionBytes: number;
}

/** kafkajs wraps the errors of some requests, and the wrapper does not say what the broker did. */
function unwrap(error: { errors?: Error[]; partitions?: { error: Error }[] }): never {
  throw error.errors?.[0] ?? error.partitions?.[0]?.error ?? error;
}

/** kafkajs's own reply decodes every record. This one stops short of them. */
const fetchResponse = {
  decode(payload: Buffer): { clientSideThrottleTime: number; errorCode: number; partitions: FetchedPartition[] } {
    const reply = new Decoder(payload);
    const head = { clientSideThrottleTime: reply.readInt32(), errorCode: reply.readInt16() };
    const offset = (): number => Number(reply.readInt64());
    function fetched(): FetchedPartition {
      const [partition, errorCode, end, stableEnd] = [reply.readInt32(), reply.readInt16(), offset(), offset()];
      reply.forward(8); // start
      const aborted = reply.readArray(() => ({ producerId: String(reply.readInt64()), firstOffset: offset() }));
      reply.forward(4); // preferred replica
      const error = errorCode === 0 ? undefined : createErrorFromCode(errorCode);
      return { partition, error, end, stableEnd, aborted, batches: reply.readBytes() ?? Buffer.alloc(0) };
    }
    reply.forward(4); // session
    const topics = reply.readArray(() => {
      reply.readString(); // topic
      return reply.readArray(fetched);
    });
    return { ...head, partitions: topics.flat() };
  },
  parse<Reply extends { errorCode: number }>(reply: Reply): Reply {
    if (reply.errorCode !== 0) throw createErrorFromCode(reply.errorCode);
    return reply;
  },
};

function decodeTopicId(payload: Buffer): { id: string } {
  const reply = new Decoder(payload);
  reply.readTaggedFields();
  reply.forward(4); // throttle
  reply.readUVarIntArray(() => {
    reply.forward(4); // broker
    reply.readUVarIntString(); // host
    reply.forward(4); // port
    reply.readUVarIntString(); // rack
    reply.readTaggedFields();
  });
  reply.readUVarIntString(); // cluster
  reply.forward(5); // controller, topic count
  const errorCode = reply.readInt16();
  if (errorCode !== 0) throw createErrorFromCode(errorCode);
  reply.readUVarIntString(); // name
  return { id: reply.readBytes(16).toString('base64url') };
}

/** The requests that the hub makes of one broker, over one socket. The log's are about partition 0. It never retries. */
export class BrokerSession {
  private readonly broker;
  private readonly connection;
  private readonly timeout: number;

  constructor({ host, port, tls, sasl, timeout, onSocket }: SessionOptions) {
    let socket: Socket | undefined;
    const connectionPool = new ConnectionPool({
      host,
      port,
      logger,
      ssl: tls,
      sasl: sasl && { ...sasl },
      clientId: 'postrider',
      connectionTimeout: timeout,
      // Enforcing it takes a timer that fires ten times a second.
      enforceRequestTimeout: false,
      socketFactory(options: unknown): Socket {
        if (socket) throw new Error('the connection was closed');
        socket = newSocket(options) as Socket;
        onSocket(socket);
        return socket;
      },
    });
    this.timeout = timeout;
    this.broker = new Broker({ connectionPool, logger, allowAutoTopicCreation: false });
    this.connection = connectionPool.pool[0];

    // Bytes from something that is no broker would otherwise throw from a socket event and end the process.
    const processData = this.connection.processData.bind(this.connection);
    this.connection.processData = (data: Buffer): void => {
      try {
        processData(data);
      } catch (cause) {
        socket?.destroy(new Error("the reply is not in Kafka's protocol", { cause }));
      }
    };
  }

  async connect(): Promise<void> {
    await this.broker.connect();
    // kafkajs looks only at the broker's highest version of a request, not at its lowest.
    const spoken: [string, number[]][] = NEGOTIATED.map((name) => [name, requests[name].versions]);
    spoken.push(['Produce', [PRODUCE_VERSION]], ['Fetch', [FETCH_VERSION]]);
    for (const [name, versions] of spoken) {
      const range = this.broker.versions[apiKeys[name]];
      if (!versions.some((version) => range?.minVersion <= version && version <= range?.maxVersion)) {
        throw new Error(`the broker takes no version of the ${name} request that this release can send`);
      }
    }
  }

  /** Of one topic only, so that another topic's trouble cannot fail it. */
  metadata(topic: string): Promise<BrokerMetadata> {
    return this.broker.metadata([topic]);
  }

  async createTopic(topic: ITopicConfig): Promise<void> {
    await this.broker.createTopics({ topics: [topic], timeout: this.timeout }).catch(unwrap);
  }

  async topicSettings(topic: string): Promise<Record<string, string>> {
    const resources = [{ type: TOPIC_RESOURCE, name: topic }];
    const reply: DescribeConfigResponse = await this.broker.describeConfigs({ resources });
    const entries = reply.resources.flatMap((resource) => resource.configEntries);
    return Object.fromEntries(entries.map((entry) => [entry.configName, entry.configValue]));
  }

  async newProducerId(): Promise<bigint> {
    const reply = await this.broker.initProducerId({ transactionalId: null, transactionTimeout: this.timeout });
    return BigInt(reply.producerId);
  }

  /** Gives the offset of the batch's first record once every in-sync replica has it. */
  async produce(topic: string, batch: Buffer): Promise<number> {
    const { request, response } = requests.Produce.protocol({ version: PRODUCE_VERSION })({ acks: ALL_REPLICAS });
    request.encode = (): unknown =>
      new Encoder()
        .writeString(null) // transaction
        .writeInt16(ALL_REPLICAS)
        .writeInt32(this.timeout)
        .writeInt32(1) // topics
        .writeString(topic)
        .writeInt32(1) // partitions
        .writeInt32(0)
        .writeBytes(batch);
    const { topics } = await this.connection.send({ request, response });
    const offset = Number(topics[0]?.partitions[0]?.baseOffset);
    if (!(offset >= 0)) throw new Error('the broker answered without an offset');
    return offset;
  }

  /** Does not wait. Gives at least the whole batch that holds `offset`, unless that is the end. */
  async fetch(topic: string, offset: number, maxBytes: number): Promise<{ end: number; batches: Buffer }> {
    const { request } = requests.Fetch.protocol({ version: FETCH_VERSION })({
      isolationLevel: READ_UNCOMMITTED,
      maxWaitTime: 0,
      minBytes: 0,
      maxBytes,
      rackId: '',
      topics: [{ topic, partitions: [{ partition: 0, fetchOffset: String(offset), maxBytes }] }],
    });
    const [fetched] = (await this.connection.send({ request, response: fetchResponse })).partitions;
    if (fetched?.error) throw fetched.error;
    return fetched ?? { end: 0, batches: Buffer.alloc(0) }; // A throttled reply has no topic.
  }

  /** Waits for records in any of the partitions, and gives none of a transaction that is still open. */
  async fetchCommitted(
    topic: string,
    offsets: readonly (readonly [partition: number, offset: number])[],
    { partitionBytes: maxBytes, ...limits }: FetchLimits,
  ): Promise<FetchedPartition[]> {
    const partitions = offsets.map(([partition, offset]) => ({ partition, fetchOffset: String(offset), maxBytes }));
    const { request } = requests.Fetch.protocol({ version: FETCH_VERSION })({
      ...limits,
      isolationLevel: READ_COMMITTED,
      minBytes: 1,
      rackId: '',
      topics: [{ topic, partitions }],
    });
    return (await this.connection.send({ request, response: fetchResponse })).partitions;
  }

  /** What tells a topic from an earlier one of its name. Brokers before Kafka 2.8 have none. */
  async topicId(topic: string): Promise<string | undefined> {
    const { minVersion, maxVersion } = this.broker.versions[apiKeys.Metadata];
    if (minVersion > METADATA_WITH_IDS || maxVersion < METADATA_WITH_IDS) return undefined;
    const encode = (): unknown =>
      new Encoder()
        .writeUVarInt(0) // the header's tags
        .writeUVarInt(2) // one topic
        .writeBuffer(Buffer.alloc(16)) // its ID
        .writeUVarIntString(topic)
        .writeBuffer(Buffer.alloc(5)); // its tags, three flags, tags
    const request = { apiKey: apiKeys.Metadata, apiVersion: METADATA_WITH_IDS, apiName: 'Metadata', encode };
    const response = { decode: decodeTopicId, parse: (reply: unknown) => reply };
    const { id } = await this.connection.send({ request, response });
    return /^A+$/.test(id) ? undefined : id;
  }

  /** For a time, the first offset that is not older, or -1. */
  async offset(topic: string, at: 'start' | 'end' | number, partition = 0): Promise<number> {
    const timestamp = typeof at === 'number' ? Math.max(Math.ceil(at), 0) : { start: -2, end: -1 }[at];
    const topics = [{ topic, partitions: [{ partition, timestamp }] }];
    const { responses } = await this.broker.listOffsets({ isolationLevel: READ_UNCOMMITTED, topics });
    return Number(responses[0].partitions[0].offset);
  }

  async deleteBefore(topic: string, offset: number): Promise<void> {
    const topics = [{ topic, partitions: [{ partition: 0, offset: String(offset) }] }];
    await this.broker.deleteRecords({ topics }).catch(unwrap);
  }
}
